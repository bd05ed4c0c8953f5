import { type CodeBuilder, compile, whyDeferred } from "@kernlet/compiler";
import { checkGraph, type Graph } from "@kernlet/graph";
import type { Target } from "@kernlet/kerngen";
import { type CompiledModel, checkLimit } from "@kernlet/runtime";
import { KernletError } from "@kernlet/tensor-types";
import type { CompileOptions } from "./compiled.ts";
import { refuseOpenInputs, withFixedShapes } from "./fixed-shapes.ts";

/**
 * Compiles a graph through and through, since there will be no compiler when it runs.
 * @param code Gathers the kernels of all of the model's programs.
 * @param general Whether inputs may keep open sizes.
 */
export function compileWhole(
  graph: Graph,
  { shapes, memoryLimit }: CompileOptions,
  target: Target,
  code: Pick<CodeBuilder, "add">,
  general = false,
): CompiledModel {
  if (!Array.isArray(graph?.subgraphs)) {
    throw new KernletError(
      "InvalidArgument",
      "expected a graph, such as loadGraph, readOnnx or readTflite makes of a file",
    );
  }
  if (memoryLimit !== undefined) checkLimit("memoryLimit", memoryLimit);
  const newCode = (): CodeBuilder => ({ add: (kernel) => code.add(kernel), finish: () => new Uint8Array() });
  const model = compile(withFixedShapes(checkGraph(graph)), { shapes, memoryLimit, target, newCode, general });
  const reason = whyDeferred(model);
  if (reason || !general) refuseOpenInputs(model);
  if (reason) throw new KernletError("Unsupported", `it cannot be compiled ahead of time: ${reason}`);
  return model;
}
