import { type CompiledModel, type Entry, infoOf, type TensorInfo } from "@kernlet/runtime";
import type { Shape } from "@kernlet/tensor-types";
import type { Files } from "./files.ts";

/** What may be asked of every target. */
export interface CompileOptions {
  /** Replaces the declared shapes of inputs, by name. An open batch that is not given here is 1. */
  readonly shapes?: Readonly<Record<string, Shape>>;
  /** The most bytes for weights and intermediate tensors. 2 GiB by default. */
  readonly memoryLimit?: number;
}

/** What a main graph or a signature takes and gives. */
export interface Ports {
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
}

/** A model as files. Its own inputs and outputs are those of its main graph. */
export interface Compiled extends Ports {
  readonly signatures: readonly (Ports & { readonly name: string })[];
  readonly files: Files;
}

/** What users see of a model that has been written as these files. */
export function compiledOf({ main, signatures }: CompiledModel, files: Files): Compiled {
  const portsOf = ({ inputs, outputs }: Entry): Ports => ({ inputs: inputs.map(infoOf), outputs: outputs.map(infoOf) });
  return { ...portsOf(main), signatures: signatures.map((entry) => ({ name: entry.name, ...portsOf(entry) })), files };
}
