import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeNpy } from "@kernlet/npy";
import { tensor } from "@kernlet/tensor-types";
import { afterAll } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { runCommand } from "../src/program.ts";

export const folder = mkdtempSync(join(tmpdir(), "kernlet-cli-"));
afterAll(() => rmSync(folder, { recursive: true }));

let files = 0;

export function file(content, name = `file-${files++}`) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export const npy = (dtype, shape, values, name?) => file(writeNpy(tensor(dtype, shape, values)), name);

/** A model of one operator, which reads the first `inputs` tensors and writes the last. */
export function model(name, tensors, { inputs = tensors.length - 1, ...rest } = {}) {
  const all = tensors.map((_, i) => i);
  const operators = [{ name, inputs: all.slice(0, -1), outputs: all.slice(-1) }];
  return file(
    buildModel({ subgraphs: [{ tensors, operators, inputs: all.slice(0, inputs), outputs: all.slice(-1) }], ...rest }),
  );
}

/** A model whose outputs are its inputs. */
export function identity(...tensors) {
  const all = tensors.map((_, i) => i);
  return file(buildModel({ subgraphs: [{ tensors, inputs: all, outputs: all }] }));
}

/** Two rows of three values through four neurons: 24 multiply-adds. */
export const denseTensors = [
  { name: "x", shape: [2, 3] },
  { name: "weights", shape: [4, 3], data: new Float32Array(12).fill(0.5) },
  { name: "y", shape: [2, 4] },
];

export async function kernlet(...args) {
  const printed = { out: "", error: "" };
  const code = await runCommand(args, {
    out: (text) => {
      printed.out += text;
    },
    error: (text) => {
      printed.error += text;
    },
  });
  return { code, ...printed };
}

export async function report(...args) {
  const { code, out, error } = await kernlet(...args, "--json");
  if (code !== 0) throw new Error(error);
  return JSON.parse(out);
}
