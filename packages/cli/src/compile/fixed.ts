import { type CompileOptions, compile, whyDeferred } from "@kernlet/compiler";
import type { Graph } from "@kernlet/graph";
import type { CompiledModel } from "@kernlet/runtime";
import { KernletError } from "@kernlet/tensor-types";

/** Compiles a graph through and through, since there will be no compiler when it runs. */
export function compileFixed(graph: Graph, options: CompileOptions): CompiledModel {
  const model = compile(graph, options);
  const reason = whyDeferred(model);
  if (reason) throw new KernletError("Unsupported", `it cannot be compiled ahead of time: ${reason}`);
  return model;
}
