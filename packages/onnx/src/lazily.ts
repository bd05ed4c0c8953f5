import type { Graph } from "@kernlet/graph";
import type { Bytes } from "@kernlet/graph/files";
import * as common from "./operators/common.ts";
import { RARE_NAMES } from "./operators/rare-names.ts";
import { type OnnxOptions, readWith } from "./read-model.ts";

export { readOnnxMetadata } from "./read-metadata.ts";
export { externalFiles } from "./tensors/external.ts";

/** Stops a reading that needs rows which have not been imported. */
class RowNeeded {}

function needRow(): never {
  throw new RowNeeded();
}

/**
 * Like `readOnnx`, but it imports the code for rare operators only if the file has one.
 * @param importing Wraps that import, to explain its failure.
 */
export async function readOnnxLazily(
  bytes: Bytes,
  options?: OnnxOptions,
  importing = <T>(load: () => Promise<T>): Promise<T> => load(),
): Promise<Graph> {
  const standIns = Object.fromEntries(RARE_NAMES.split(/\s+/).map((name) => [name, needRow]));
  try {
    return readWith([...Object.values(common), standIns], bytes, options);
  } catch (error) {
    if (!(error instanceof RowNeeded)) throw error;
    const rare = await importing(() => import("./operators/rare.ts"));
    return readWith([...Object.values(common), ...Object.values(rare)], bytes, options);
  }
}
