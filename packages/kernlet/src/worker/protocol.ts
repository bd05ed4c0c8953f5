import type { FileFormat } from "@kernlet/graph/files";
import type { Signature } from "@kernlet/runtime";
import type { Tensor, TensorType, TypedArray } from "@kernlet/tensor-types";
import type { DeviceName, DeviceOptions } from "../devices/device.ts";
import type { Content } from "../files/source.ts";
import type { Model } from "../model.ts";
import type { PlainOptions } from "../options.ts";

/** The id of the model's own stream. The calling thread numbers the others, and the worker its resident tensors. */
export const OWN_STREAM = 0;

/** Stands for a tensor that is resident in the worker. */
export interface Kept extends TensorType {
  readonly id: number;
}

/** A run, whose inputs have been checked. */
export interface RunRequest {
  readonly kind: "run";
  readonly stream: number;
  readonly signature: string | undefined;
  readonly inputs: readonly (Tensor | Kept)[];
  readonly out: Readonly<Record<string, TypedArray>>;
  readonly keep: readonly string[];
  /** The memory of the arrays in `inputs` and `out`. It comes back with the results. */
  readonly parcel: ArrayBuffer;
}

/** What a model's worker is asked to do. It answers each request, in order. */
export type Request =
  | {
      readonly kind: "load";
      readonly format: FileFormat;
      readonly file: Content;
      readonly options: PlainOptions & DeviceOptions;
    }
  | { readonly kind: "supply"; readonly external: ReadonlyMap<string, Content> }
  | RunRequest
  | { readonly kind: "open" | "reset" | "close"; readonly stream: number }
  | { readonly kind: "read"; readonly id: number }
  | { readonly kind: "free"; readonly id: number };

export type Ports = Pick<Signature, "inputs" | "outputs">;

/** The members of a model that are plain data, and never change. */
export interface Description {
  readonly main: Ports;
  readonly device: DeviceName;
  readonly metadata: Model["metadata"];
  readonly signatures: readonly (readonly [name: string, ports: Ports])[];
}

/** The external data that a load waits for: the least size of the file at each location. */
export interface Wanted {
  readonly wanted: ReadonlyMap<string, number>;
}

/** What each kind of request results in. */
export interface Results {
  readonly load: Description | Wanted;
  readonly supply: Description | Wanted;
  readonly run: { readonly outputs: readonly (Tensor | Kept)[]; readonly parcel: ArrayBuffer };
  readonly open: undefined;
  readonly reset: undefined;
  readonly close: undefined;
  readonly read: Tensor;
  readonly free: undefined;
}

/** The members of a model that a run can change. */
export type Status = Pick<Model, "threads" | "memoryBytes">;

/** An error, taken apart, since cloning one loses its class and its code. */
export interface Failure {
  readonly message: string;
  /** Only a `KernletError` has one. */
  readonly code?: string;
}

export interface Reply {
  readonly result?: Results[keyof Results];
  readonly failure?: Failure;
  readonly status?: Status;
}

/** The buffers that can move to another thread with these arrays: those that hold nothing else. */
export function movableBuffers(arrays: readonly unknown[]): ArrayBuffer[] {
  const whole = arrays.filter(ArrayBuffer.isView).filter(({ byteLength, buffer }) => byteLength === buffer.byteLength);
  return [...new Set(whole.map(({ buffer }) => buffer as ArrayBuffer))];
}
