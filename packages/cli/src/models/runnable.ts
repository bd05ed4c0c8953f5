import { quote, type Tensor } from "@kernlet/tensor-types";
import type {
  DescribedModel,
  GpuModel,
  GpuSignature,
  Metadata,
  Model,
  ModelGraph,
  Outputs,
  ProfileEntry,
  ProfileOptions,
  Signature,
} from "kernlet";
import { DEVICES } from "../devices/devices.ts";
import { wrongUsage } from "../failure.ts";
import type { ModelFile } from "./file.ts";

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
  throw wrongUsage(`there is no signature ${quote(name)}; the model has ${names}`, "NameNotFound");
}
