import { KernletError } from "@kernlet/tensor-types";
import { readTflite } from "../src/index.ts";
import { buildModel, type OperatorSpec, type SubgraphSpec, type TensorSpec } from "./build-model.ts";

/** The graph of a file with these subgraphs. */
export const read = (...subgraphs: SubgraphSpec[]) => readTflite(buildModel({ subgraphs }));

/** The value that a tensor becomes when nothing writes it. */
export const readValue = (tensor: TensorSpec) => read({ tensors: [tensor] }).subgraphs[0].values[0];

/** The node that an operator becomes. Tensors 0 to 3 are the subgraph's inputs, and 4 is its output. */
export function readNode(operator: OperatorSpec) {
  const tensors = [0, 1, 2, 3, 4].map(() => ({ shape: [2] }));
  const operators = [{ inputs: [0], outputs: [4], ...operator }];
  return read({ tensors, operators, inputs: [0, 1, 2, 3], outputs: [4] }).subgraphs[0].nodes[0];
}

/** The code and message of the `KernletError` that `action` throws. */
export function failure(action: () => unknown): string {
  try {
    action();
  } catch (error) {
    if (error instanceof KernletError) return `${error.code}: ${error.message}`;
    throw error;
  }
  return "no error";
}
