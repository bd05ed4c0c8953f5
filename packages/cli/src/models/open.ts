import { access, constants, readFile, stat } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { quote } from "@kernlet/tensor-types";
import {
  type DescribedModel,
  type LoadOptions,
  loadGraph,
  loadModel,
  type Metadata,
  type Model,
  type ModelGraph,
  type Signature,
} from "kernlet";
import { EXIT, Failure, messageOf, stage } from "../failure.ts";
import type { ModelFlags } from "./flags.ts";
import { shapesByName } from "./shapes.ts";

/** A model's file. */
export interface ModelFile {
  readonly path: string;
  readonly source: URL | Uint8Array;
  /** Reads it as far as its graph, once. */
  read(): Promise<ModelGraph>;
}

/** A pipe can be read only once. Any other file stays where it is, with its external data beside it. */
async function sourceOf(path: string): Promise<ModelFile["source"]> {
  if (!(await stat(path)).isFile()) return readFile(path);
  await access(path, constants.R_OK);
  return pathToFileURL(path);
}

/** Finds a model's file. */
export async function findModelFile(path: string): Promise<ModelFile> {
  const source = await sourceOf(path).catch((error: unknown) => {
    throw new Failure(EXIT.badModel, "LoadFailed", `cannot read ${quote(path)}: ${messageOf(error)}`);
  });
  let reading: Promise<ModelGraph> | undefined;
  return { path, source, read: () => (reading ??= stage(EXIT.badModel, quote(path), () => loadGraph(source))) };
}

/** What a command's flags ask of `loadModel`. */
export async function loadOptionsOf(file: ModelFile, { shape, memoryLimit, seed }: ModelFlags): Promise<LoadOptions> {
  return { memoryLimit, seed, shapes: shape && shapesByName((await file.read()).graph, shape) };
}

/** Loads a model. */
export function openModel({ path, source }: ModelFile, options?: LoadOptions): Promise<Model> {
  return stage(EXIT.badModel, quote(path), () => loadModel(source, options));
}

/** A main graph or a signature, with the metadata of its own inputs and outputs. */
export type Runnable = Signature & DescribedModel;

/** Metadata follows the order of the main graph's inputs and outputs, which a signature may change. */
function metadataOfSignature({ graph }: ModelGraph, metadata: Metadata, name: string): Runnable["metadata"] {
  const { subgraphs, signatures } = graph;
  const signature = signatures.find((own) => own.name === name);
  if (signature?.subgraph !== 0) return undefined;
  const [inputs, outputs] = (["inputs", "outputs"] as const).map((side) =>
    signature[side].map(({ value }) => metadata[side][subgraphs[0][side].indexOf(value)] ?? {}),
  );
  return { inputs, outputs };
}

/** The signature of that name, or without a name the model's main graph. */
export async function pickSignature(file: ModelFile, model: Model, name?: string): Promise<Runnable> {
  if (name === undefined) return model;
  const { signatures, metadata } = model;
  if (signatures[name])
    return { ...signatures[name], metadata: metadata && metadataOfSignature(await file.read(), metadata, name) };
  const names = Object.keys(signatures).map(quote).join(", ") || "none";
  throw new Failure(EXIT.usage, "NameNotFound", `there is no signature ${quote(name)}; the model has ${names}`);
}
