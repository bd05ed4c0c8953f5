import { readFile } from "node:fs/promises";
import { readNpy } from "@kernlet/npy";
import { quote, type Tensor } from "@kernlet/tensor-types";
import type { TensorInfo } from "kernlet";
import { EXIT, stage } from "../failure.ts";
import { assignFiles } from "./assign.ts";
import { fitInput } from "./fit.ts";

async function readInput(file: string, input: TensorInfo): Promise<Tensor> {
  return fitInput(readNpy(await readFile(file)), input);
}

/** Reads the files that a command line names, as a model's inputs in order. */
export async function readInputs(inputs: readonly TensorInfo[], args: readonly string[]): Promise<Tensor[]> {
  const tensors: Tensor[] = [];
  for (const [i, file] of assignFiles(inputs, args).entries()) {
    tensors.push(await stage(EXIT.badInput, quote(file), () => readInput(file, inputs[i])));
  }
  return tensors;
}
