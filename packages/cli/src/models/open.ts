import { readFile } from "node:fs/promises";
import { quote } from "@kernlet/tensor-types";
import { readTflite } from "@kernlet/tflite";
import { type DescribedModel, type LoadOptions, loadModel, type Metadata, type Model, type Signature } from "kernlet";
import { EXIT, Failure, messageOf, stage } from "../failure.ts";
import type { ModelFlags } from "./flags.ts";
import { shapesByName } from "./shapes.ts";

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
    throw new Failure(EXIT.badModel, "LoadFailed", `cannot read ${quote(path)}: ${messageOf(error)}`);
  }
}

/** What a command's flags ask of `loadModel`. */
export function loadOptionsOf({ path, bytes }: ModelFile, flags: ModelFlags): Promise<LoadOptions> {
  const { shape, memoryLimit, seed } = flags;
  return stage(EXIT.badModel, quote(path), () => ({
    memoryLimit,
    seed,
    shapes: shape && shapesByName(readTflite(bytes), shape),
  }));
}

/** Loads a model. */
export function openModel({ path, bytes }: ModelFile, options?: LoadOptions): Promise<Model> {
  return stage(EXIT.badModel, quote(path), () => loadModel(bytes, options));
}

/** A main graph or a signature, with the metadata of its own inputs and outputs. */
export type Runnable = Signature & DescribedModel;

/** Metadata follows the order of the main graph's inputs and outputs, which a signature may change. */
function metadataOfSignature({ bytes }: ModelFile, metadata: Metadata, name: string): Runnable["metadata"] {
  const { subgraphs, signatures } = readTflite(bytes);
  const signature = signatures.find((own) => own.name === name);
  if (signature?.subgraph !== 0) return undefined;
  const [inputs, outputs] = (["inputs", "outputs"] as const).map((side) =>
    signature[side].map(({ value }) => metadata[side][subgraphs[0][side].indexOf(value)] ?? {}),
  );
  return { inputs, outputs };
}

/** The signature of that name, or without a name the model's main graph. */
export function pickSignature(file: ModelFile, model: Model, name?: string): Runnable {
  if (name === undefined) return model;
  const { signatures, metadata } = model;
  if (signatures[name]) return { ...signatures[name], metadata: metadata && metadataOfSignature(file, metadata, name) };
  const names = Object.keys(signatures).map(quote).join(", ") || "none";
  throw new Failure(EXIT.usage, "NameNotFound", `there is no signature ${quote(name)}; the model has ${names}`);
}
