import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { convert } from "@kernlet/convert";
import { writeNpy } from "@kernlet/npy";
import { quote, type Tensor } from "@kernlet/tensor-types";
import { EXIT, stage } from "../failure.ts";

const LONGEST_STEM = 100;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/i;

/** A file name without extension for each name: safe on every system, and unique even where case is ignored. */
export function fileStems(names: readonly string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    const plain = name.replace(/\W+/g, "_").slice(0, LONGEST_STEM) || "output";
    const base = WINDOWS_DEVICE.test(plain) ? `_${plain}` : plain;
    let stem = base;
    for (let number = 2; taken.has(stem.toLowerCase()); number++) stem = `${base}-${number}`;
    taken.add(stem.toLowerCase());
    return stem;
  });
}

/** NumPy lacks bfloat16 and the 8-bit floats, whose values float32 holds exactly. */
function inNumPyType(tensor: Tensor): Tensor {
  return /^(bfloat16|float8)/.test(tensor.dtype) ? convert(tensor, "float32") : tensor;
}

/** Writes each output into a folder as a `.npy` file, and returns their paths. */
export function saveOutputs(folder: string, names: readonly string[], tensors: readonly Tensor[]): Promise<string[]> {
  return stage(EXIT.cannotWrite, `cannot write to ${quote(folder)}`, async () => {
    const paths = fileStems(names).map((stem) => join(folder, `${stem}.npy`));
    await mkdir(folder, { recursive: true });
    for (const [i, path] of paths.entries()) await writeFile(path, writeNpy(inNumPyType(tensors[i])));
    return paths;
  });
}
