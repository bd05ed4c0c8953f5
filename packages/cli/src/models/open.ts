import { readFile } from "node:fs/promises";
import { quote } from "@kernlet/tensor-types";
import { type LoadOptions, loadModel, type Model, type Signature } from "kernlet";
import { EXIT, Failure, stage } from "../failure.ts";

/** A model's file, in memory. */
export interface ModelFile {
  readonly path: string;
  readonly bytes: Uint8Array;
}

/** Reads a model's file. */
export async function readModelFile(path: string): Promise<ModelFile> {
  try {
    return { path, bytes: await readFile(path) };
  } catch (error) {
    throw new Failure(EXIT.badModel, "LoadFailed", `cannot read ${quote(path)}: ${(error as Error).message}`);
  }
}

/** Loads a model. */
export function openModel({ path, bytes }: ModelFile, options?: LoadOptions): Promise<Model> {
  return stage(EXIT.badModel, quote(path), () => loadModel(bytes, options));
}

/** The signature of that name, or without a name the model's main graph. */
export function pickSignature(model: Model, name?: string): Signature {
  const signature = name === undefined ? model : model.signatures[name];
  if (signature) return signature;
  const names = Object.keys(model.signatures).map(quote).join(", ") || "none";
  throw new Failure(EXIT.usage, "NameNotFound", `there is no signature ${quote(String(name))}; the model has ${names}`);
}
