import { identify } from "@kernlet/graph/files";
import { readOnnx } from "@kernlet/onnx";
import { readTflite } from "@kernlet/tflite";
import { KernletError } from "kernlet";
import { changeOnnx, damageBytes } from "./change-onnx.ts";
import { changeTflite } from "./change-tflite.ts";
import type { Random } from "./random.ts";

const MOST_ATTEMPTS = 6;

/** Some cases are of no format to begin with. */
export function isOnnx(file: Uint8Array): boolean {
  try {
    return identify(file) === "onnx";
  } catch {
    return false;
  }
}

/** Whether the reader refuses a file, or finds what it lacks, and does so cleanly. */
export function isRefused(file: Uint8Array): boolean {
  try {
    if (isOnnx(file))
      return readOnnx(file).subgraphs[0].nodes.some(({ operator }) => operator.startsWith("unsupported:"));
    readTflite(file);
    return false;
  } catch (error) {
    return error instanceof KernletError;
  }
}

/**
 * A damaged copy of a model file. Most changes are drawn again while the reader refuses them, to reach what lies behind it.
 * @param donors Models whose nodes and attributes an ONNX file may be given.
 */
export function mutate(original: Uint8Array, random: Random, donors: readonly Uint8Array[] = [original]): Uint8Array {
  if (random.oneIn(50)) return original.slice(0, random.below(original.length));
  const isTree = isOnnx(original);
  if (isTree && random.oneIn(10)) return damageBytes(original, random);
  const changed = (file: Uint8Array): Uint8Array =>
    isTree ? changeOnnx(file, random, donors) : changeTflite(file, random);
  const attempts = random.oneIn(8) ? 1 : MOST_ATTEMPTS;
  let file = original;
  for (let changes = 1 + random.below(4); changes > 0; changes--) {
    let next = changed(file);
    for (let i = 1; i < attempts && isRefused(next); i++) next = changed(file);
    file = next;
  }
  return file;
}
