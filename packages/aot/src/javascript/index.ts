import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Graph, Metadata } from "@kernlet/graph";
import { portableWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { checkOption } from "../check-option.ts";
import { compileWhole } from "../compile-whole.ts";
import { type Compiled, type CompileOptions, compiledOf } from "../compiled.ts";
import { fileOf } from "../files.ts";
import { FORMAT_VERSION } from "../standalone/format.ts";
import { declarationsOf } from "./declarations.ts";
import { writeModel } from "./write-model.ts";

const BANNER = `// Written by kernlet compile, in format ${FORMAT_VERSION}. This code is Kernlet's, under Apache-2.0.\n`;

const WORKERD_ENTRY = `${BANNER}// The entry for workerd, which has no files to read, and compiles only the WebAssembly that is imported.
import weights from "./model.bin";
import { loadModel as load } from "./model.mjs";
import wasm from "./model.wasm";

export { KernletError } from "./model.mjs";

export function loadModel(options) {
  return load({ wasm, weights, ...options });
}
`;

/** What may be asked of the JavaScript target. */
export interface JavaScriptOptions extends CompileOptions {
  /** Whether to fuse multiplies and adds. The model then loads only where relaxed SIMD is on. */
  readonly relaxedSimd?: boolean;
  /** What to give as `model.metadata`. */
  readonly metadata?: Metadata;
}

function bundledLoader(name: string): string {
  const manifest = createRequire(import.meta.url).resolve("@kernlet/aot/package.json");
  return readFileSync(join(manifest, "../dist/standalone", `${name}.js`), "utf8");
}

/**
 * Compiles a graph to files that run it with no compiler. They do not depend on the machine that writes them.
 * @throws `MissingShape` for an open input, and `Unsupported` for what needs a compiler while it runs.
 */
export function compileToJavaScript(graph: Graph, options: JavaScriptOptions = {}): Compiled {
  const { relaxedSimd = false, metadata } = options;
  checkOption("relaxedSimd", relaxedSimd, typeof relaxedSimd === "boolean", "true or false");
  const target = { ...portableWasmTarget, fusedMultiplyAdd: relaxedSimd };
  const code = new WasmModuleBuilder(target);
  const model = compileWhole(graph, options, target, code, true);
  const { wasm, bin, callsHost } = writeModel(model, code.finish(), metadata);
  return compiledOf(model, {
    "model.mjs": fileOf(BANNER, bundledLoader(callsHost ? "with-hosts" : "kernels-only")),
    "model.d.mts": fileOf(declarationsOf(model)),
    "model.wasm": wasm,
    "model.bin": bin,
    "workerd.mjs": fileOf(WORKERD_ENTRY),
    "workerd.d.mts": fileOf('export * from "./model.mjs";\n'),
  });
}
