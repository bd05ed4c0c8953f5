import type { Graph } from "@kernlet/graph";
import type { Target } from "@kernlet/kerngen";
import { checkOption } from "../check-option.ts";
import { compileWhole } from "../compile-whole.ts";
import { type Compiled, type CompileOptions, compiledOf } from "../compiled.ts";
import { KernelFile } from "./kernel-file.ts";
import { type MachineOptions, targetFor } from "./machine.ts";
import { type Needs, printModel } from "./print-model.ts";

/** What may be asked of the C target. */
export interface COptions extends CompileOptions, MachineOptions {
  /** What every symbol starts with. `"model"` by default. */
  readonly name?: string;
}

/** A model as C, and what it needs of a machine. */
export interface CompiledC extends Compiled {
  /** The machine that the kernels are tiled for. */
  readonly target: Target;
  readonly needs: Needs;
}

/**
 * Compiles a graph to C that needs nothing but the C library.
 * @throws `MissingShape` for an open input, and `Unsupported` for what needs JavaScript or a compiler while it runs.
 */
export function compileToC(graph: Graph, options: COptions = {}): CompiledC {
  const { name = "model" } = options;
  const isIdentifier = typeof name === "string" && /^[a-z]\w{0,63}$/i.test(name);
  checkOption("name", name, isIdentifier, "a letter, then up to 63 letters, digits or underscores");
  const target = targetFor(options);
  const code = new KernelFile(name);
  const model = compileWhole(graph, options, target, code);
  const { files, needs } = printModel(model, code, name, target);
  return { ...compiledOf(model, files), target, needs };
}
