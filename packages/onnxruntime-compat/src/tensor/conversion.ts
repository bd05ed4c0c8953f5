// Between ONNX Runtime's form of a tensor and Kernlet's. They share their data, except in the 4-bit types.
import type { Tensor as KernletTensor } from "kernlet";
import { dataOf, isPacked } from "./arrays.ts";
import type { Tensor } from "./public.ts";
import { HostTensor } from "./tensor.ts";

/** The first of two values is in a byte's low half. */
function unpacked(bytes: Uint8Array, size: number, isSigned: boolean): Int8Array | Uint8Array {
  const nibbleAt = (_: unknown, i: number): number => (bytes[i >> 1] >> (4 * (i & 1))) & 15;
  const nibbles = Uint8Array.from({ length: size }, nibbleAt);
  return isSigned ? Int8Array.from(nibbles, (nibble) => (nibble ^ 8) - 8) : nibbles;
}

function packed(values: Int8Array | Uint8Array): Uint8Array {
  const byteAt = (_: unknown, i: number): number => (values[2 * i] & 15) | (values[2 * i + 1] << 4);
  return Uint8Array.from({ length: Math.ceil(values.length / 2) }, byteAt);
}

/** Any package's tensor as Kernlet takes it. Kernlet checks it. */
export function toKernlet({ type, dims, data, size }: Tensor): KernletTensor {
  const values = isPacked(type) ? unpacked(data as Uint8Array, size, type === "int4") : data;
  return { dtype: type, shape: dims, data: values } as KernletTensor;
}

/** The array that a `Tensor` holds for an output of Kernlet's. */
export function dataFromKernlet({ dtype, data }: KernletTensor): Tensor.DataType {
  return isPacked(dtype) ? packed(data as Uint8Array) : dataOf(dtype, data);
}

/** An output of Kernlet's as a `Tensor`. */
export function fromKernlet(output: KernletTensor): Tensor {
  return new HostTensor(output.dtype, dataFromKernlet(output), output.shape);
}
