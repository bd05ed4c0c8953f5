import { access, constants, readFile, stat } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { quote, type Tensor } from "@kernlet/tensor-types";
import {
  type DescribedModel,
  type DeviceLoadOptions,
  type GpuModel,
  type GpuSignature,
  loadGraph,
  loadModel,
  type Metadata,
  type Model,
  type ModelGraph,
  type Outputs,
  type ProfileEntry,
  type ProfileOptions,
  type Signature,
} from "kernlet";
import { DEVICES } from "../devices/devices.ts";
import { checkDeviceFlags, type DeviceFlags } from "../devices/flags.ts";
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

/** What a command's flags ask of `loadModel`. Their device is made ready, so that a timed load does not include that. */
export async function loadOptionsOf(file: ModelFile, flags: ModelFlags & DeviceFlags): Promise<DeviceLoadOptions> {
  const { shape, memoryLimit, seed, device, float16, threads } = flags;
  checkDeviceFlags(flags);
  const shapes = shape && shapesByName((await file.read()).graph, shape);
  await DEVICES[device].provide?.();
  return { memoryLimit, seed, shapes, device, float16, threads };
}

/** Loads a model. */
export function openModel({ path, source }: ModelFile, options: DeviceLoadOptions): Promise<Model | GpuModel> {
  return stage(EXIT.badModel, quote(path), () => loadModel(source, options));
}

/** A main graph or a signature, with the metadata of its own inputs and outputs. */
export interface Runnable extends Pick<Signature, "inputs" | "outputs">, Pick<DescribedModel, "metadata"> {
  /** It gives a promise only where the device must, since waiting would count in a short run's time. */
  run(inputs: readonly Tensor[]): Outputs | Promise<Outputs>;
  profile(inputs: readonly Tensor[], options: ProfileOptions): ProfileEntry[] | Promise<ProfileEntry[]>;
}

function runnableOf(
  model: Model | GpuModel,
  signature: Signature | GpuSignature,
  metadata: Runnable["metadata"],
): Runnable {
  const isDirect = !DEVICES[model.device].isGpu && "runSync" in signature;
  return {
    inputs: signature.inputs,
    outputs: signature.outputs,
    metadata,
    run: isDirect ? (inputs) => signature.runSync(inputs) : (inputs) => signature.run(inputs),
    profile: (inputs, options) => signature.profile(inputs, options),
  };
}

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
export async function pickSignature(file: ModelFile, model: Model | GpuModel, name?: string): Promise<Runnable> {
  const { signatures, metadata } = model;
  if (name === undefined) return runnableOf(model, model, metadata);
  if (signatures[name])
    return runnableOf(model, signatures[name], metadata && metadataOfSignature(await file.read(), metadata, name));
  const names = Object.keys(signatures).map(quote).join(", ") || "none";
  throw new Failure(EXIT.usage, "NameNotFound", `there is no signature ${quote(name)}; the model has ${names}`);
}
