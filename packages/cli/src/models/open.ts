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
import { type BundleFile, findBundle } from "./bundle.ts";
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

function modelFileOf(path: string, source: ModelFile["source"]): ModelFile {
  let reading: Promise<ModelGraph> | undefined;
  return { path, source, read: () => (reading ??= stage(EXIT.badModel, quote(path), () => loadGraph(source))) };
}

/** The error for a command line that must name one of a bundle's models. */
export function mustPick({ path, bundle }: BundleFile, problem: string, code = "InvalidArgument"): Failure {
  if (bundle.models.length === 0) return new Failure(EXIT.badModel, "InvalidModel", `${quote(path)} holds no models`);
  return new Failure(EXIT.usage, code, `${problem}; --model takes ${bundle.models.map(quote).join(", ")}`);
}

/** A bundle's model of that name, whose extension may be left out, or without a name its only one. */
export async function pickModel(file: BundleFile, name?: string): Promise<ModelFile> {
  const { models, read } = file.bundle;
  if (name === undefined && models.length !== 1) throw mustPick(file, `the bundle has ${models.length} models`);
  const own = models.find((own) => name === undefined || own === name || own.replace(/\.\w+$/, "") === name);
  if (own === undefined) throw mustPick(file, `the bundle has no model ${quote(String(name))}`, "NameNotFound");
  return modelFileOf(`${file.path}/${own}`, await stage(EXIT.badModel, quote(file.path), () => read(own)));
}

/** Finds a model's file, or the model that the flags name in a bundle, or else a whole bundle. */
export async function findFile(path: string, { model }: ModelFlags): Promise<ModelFile | BundleFile> {
  const source = await sourceOf(path).catch((error: unknown) => {
    throw new Failure(EXIT.badModel, "LoadFailed", `cannot read ${quote(path)}: ${messageOf(error)}`);
  });
  const bundle = await findBundle(path, source);
  if (model === undefined) return bundle ?? modelFileOf(path, source);
  if (bundle) return pickModel(bundle, model);
  throw new Failure(EXIT.usage, "InvalidArgument", `--model is for a .task bundle, and ${quote(path)} is none`);
}

/** Finds one model, also in a bundle. */
export async function findModelFile(path: string, flags: ModelFlags): Promise<ModelFile> {
  const file = await findFile(path, flags);
  return "bundle" in file ? pickModel(file) : file;
}

/** What a command's flags ask of any model. Their device is made ready, so that a timed load does not include that. */
export async function deviceOptionsOf(flags: ModelFlags & DeviceFlags): Promise<DeviceLoadOptions> {
  const { memoryLimit, seed, device, float16, threads } = flags;
  checkDeviceFlags(flags);
  await DEVICES[device].provide?.();
  return { memoryLimit, seed, device, float16, threads };
}

/** What a command's flags ask of `loadModel`. */
export async function loadOptionsOf(file: ModelFile, flags: ModelFlags & DeviceFlags): Promise<DeviceLoadOptions> {
  const shapes = flags.shape && shapesByName((await file.read()).graph, flags.shape);
  return { ...(await deviceOptionsOf(flags)), shapes };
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
  return { inputs, outputs, properties: metadata.properties };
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
