import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readTflite } from "@kernlet/tflite";
import { afterAll } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { writeFiles } from "../src/index.ts";

const scratch = mkdtempSync(join(tmpdir(), "kernlet-aot-"));
afterAll(() => rmSync(scratch, { recursive: true }));

/** A new folder that holds these files. */
export async function folderWith(files) {
  const folder = mkdtempSync(join(scratch, "out-"));
  await writeFiles(folder, files);
  return folder;
}

export const whole = (chunks) => Buffer.concat([...chunks]);

/** A graph of one operator, which reads the first `inputs` tensors and writes the last. */
function graphOf(name, tensors, inputs = tensors.length - 1) {
  const all = tensors.map((_, i) => i);
  const operators = [{ name, inputs: all.slice(0, -1), outputs: all.slice(-1) }];
  return readTflite(
    buildModel({ subgraphs: [{ tensors, operators, inputs: all.slice(0, inputs), outputs: all.slice(-1) }] }),
  );
}

/** A graph whose outputs are its inputs. */
export function identity(...tensors) {
  const all = tensors.map((_, i) => i);
  return readTflite(buildModel({ subgraphs: [{ tensors, inputs: all, outputs: all }] }));
}

/** Two rows of three values through four neurons. */
export const dense = graphOf(
  "FULLY_CONNECTED",
  [
    { name: "x", shape: [2, 3] },
    { name: "weights", shape: [4, 3], data: new Float32Array(12).fill(0.5) },
    { name: "y", shape: [2, 4] },
  ],
  1,
);
