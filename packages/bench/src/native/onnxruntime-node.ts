import { createRequire } from "node:module";
import { join } from "node:path";
import type * as Ort from "onnxruntime-web";

const REMEDY = "run `npm install --prefix FOLDER --ignore-scripts onnxruntime-node@1.31.1`, and pass --peer FOLDER";

/**
 * Loads the onnxruntime-node that is installed in a folder. It is too large to be a dependency, and has the API of
 * onnxruntime-web.
 * @throws with the remedy, if no folder is named or it lacks the package.
 */
export function requireOnnxRuntimeNode(folder: string | undefined): typeof Ort {
  if (!folder) throw new Error(`the native peer for ONNX models is onnxruntime-node: ${REMEDY}`);
  try {
    return createRequire(join(folder, "package.json"))("onnxruntime-node");
  } catch (cause) {
    const [reason] = String(cause).split("\n");
    throw new Error(`onnxruntime-node does not load from ${folder} (${reason}): ${REMEDY}`, { cause });
  }
}
