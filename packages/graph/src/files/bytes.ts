import { KernletError } from "@kernlet/tensor-types";

/** A file's bytes: a `Uint8Array`, or anything that reads a range of them when it is asked to. */
export interface Bytes {
  readonly length: number;
  subarray(start: number, end: number): Uint8Array;
}

/** Checks what a caller gives as a file. Node's Buffer becomes a plain view, since its `slice` does not copy. */
export function plainBytes(given: Bytes): Bytes {
  if (ArrayBuffer.isView(given)) return new Uint8Array(given.buffer, given.byteOffset, given.byteLength);
  if (typeof given?.subarray === "function") return given;
  throw new KernletError("InvalidType", "expected a model's bytes as a Uint8Array");
}
