import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Graph, Metadata } from "@kernlet/graph";
import { portableWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import type { CompiledModel } from "@kernlet/runtime";
import { FORMAT_VERSION } from "../../standalone/format.ts";
import { compileFixed } from "../fixed.ts";
import type { Files } from "../output.ts";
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
export interface JavaScriptOptions {
  readonly relaxedSimd?: boolean;
  readonly memoryLimit?: number;
  /** What to give as `model.metadata`. */
  readonly metadata?: Metadata;
}

function bundledLoader(name: string): string {
  const manifest = createRequire(import.meta.url).resolve("@kernlet/cli/package.json");
  return readFileSync(join(manifest, "../dist/standalone", `${name}.js`), "utf8");
}

/** Compiles a graph to files that run it with no compiler. They do not depend on the machine that writes them. */
export function compileToJavaScript(
  graph: Graph,
  { relaxedSimd = false, memoryLimit, metadata }: JavaScriptOptions = {},
): { model: CompiledModel; files: Files } {
  const target = { ...portableWasmTarget, fusedMultiplyAdd: relaxedSimd };
  const code = new WasmModuleBuilder(target);
  const model = compileFixed(graph, {
    target,
    memoryLimit,
    newCode: () => ({ add: (kernel) => code.add(kernel), finish: () => new Uint8Array() }),
  });
  const { wasm, bin, callsHost } = writeModel(model, code.finish(), metadata);
  const files = {
    "model.mjs": BANNER + bundledLoader(callsHost ? "with-hosts" : "kernels-only"),
    "model.d.mts": declarationsOf(model),
    "model.wasm": wasm,
    "model.bin": bin,
    "workerd.mjs": WORKERD_ENTRY,
    "workerd.d.mts": 'export * from "./model.mjs";\n',
  };
  return { model, files };
}
