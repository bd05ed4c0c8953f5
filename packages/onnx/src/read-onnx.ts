import type { Graph } from "@kernlet/graph";
import type { Bytes } from "@kernlet/graph/files";
import * as families from "./operators/index.ts";
import { type OnnxOptions, readWith } from "./read-model.ts";

/**
 * Reads an `.onnx` file, which need not be trusted, into a checked graph.
 * Constants are read from `bytes` when they are needed, so it must not change while the graph is in use.
 * @throws `InvalidModel` if the file is damaged, and `LimitExceeded`.
 */
export function readOnnx(bytes: Bytes, options?: OnnxOptions): Graph {
  return readWith(Object.values(families), bytes, options);
}
