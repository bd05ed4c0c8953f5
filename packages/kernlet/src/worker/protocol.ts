import type { Outputs, Signature } from "@kernlet/runtime";
import type { Tensor } from "@kernlet/tensor-types";
import type { Model } from "../model.ts";
import type { PlainOptions } from "../options.ts";

/** What a model's worker is asked to do. It answers each request, in order. */
export type Request =
  | { readonly kind: "load"; readonly file: Uint8Array; readonly options: PlainOptions }
  | { readonly kind: "run"; readonly signature: string | undefined; readonly inputs: readonly Tensor[] }
  | { readonly kind: "reset" };

export type Ports = Pick<Signature, "inputs" | "outputs">;

/** The members of a model that are plain data, and never change. */
export interface Description {
  readonly main: Ports;
  readonly metadata: Model["metadata"];
  readonly signatures: readonly (readonly [name: string, ports: Ports])[];
}

/** What each kind of request results in. */
export interface Results {
  readonly load: Description;
  readonly run: Outputs;
  readonly reset: undefined;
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
