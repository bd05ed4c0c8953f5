import { convert, dequantize } from "@kernlet/convert";
import { KernletError, type Tensor } from "@kernlet/tensor-types";

type Floats = Tensor<"float32"> & { readonly data: Float32Array<ArrayBuffer> };

/** One of the things that a model tells apart. */
export interface ScoredClass {
  readonly index: number;
  /** Absent where the model has no label for it. */
  readonly label?: string;
  readonly score: number;
}

/**
 * The real numbers that a tensor stands for, dequantized if it is quantized. A float32 tensor is returned as it is,
 * unless it lies in shared memory, which web APIs refuse.
 */
export function toFloat32(tensor: Tensor): Floats {
  if (tensor?.dtype === "float32" && tensor.data.buffer[Symbol.toStringTag] === "ArrayBuffer") return tensor as Floats;
  return realsOf(tensor) as Floats;
}

/** A copy of the real numbers that a tensor stands for, in `out` if that is given. */
export function realsOf(tensor: Tensor, out?: Float32Array): Tensor<"float32"> {
  const isQuantized = tensor?.quantization && tensor.dtype.includes("int");
  return isQuantized ? dequantize(tensor, { out }) : convert(tensor, "float32", { out });
}

/** The `count` greatest real numbers of a tensor, greatest first. Equal ones keep their order, and NaN is left out. */
export function topK(scores: Tensor, count = 5, labels: readonly string[] = []): ScoredClass[] {
  if (!(count >= 0)) throw new KernletError("InvalidArgument", `count must be 0 or more, got ${count}`);
  const { data } = toFloat32(scores);
  const least =
    data
      .filter((score) => !Number.isNaN(score))
      .sort()
      .at(-count) ?? -Infinity;
  return [...data.keys()]
    .filter((index) => data[index] >= least)
    .sort((a, b) => data[b] - data[a])
    .slice(0, count)
    .map((index) => ({ index, label: labels[index], score: data[index] }));
}

export function sigmoid(logit: number): number {
  return 1 / (1 + Math.exp(-logit));
}

/** The least and the greatest of some numbers, without NaN. */
export function rangeOf(values: Float32Array): [least: number, greatest: number] {
  let [least, greatest] = [Infinity, -Infinity];
  for (let i = 0; i < values.length; i++) {
    if (values[i] < least) least = values[i];
    if (values[i] > greatest) greatest = values[i];
  }
  return [least, greatest];
}

/** An array of some length: an old one if that will do. Its content is undefined. */
export function recycled<List extends { readonly length: number }>(
  type: new (length: number) => List,
  length: number,
  old: unknown,
): List {
  return old instanceof type && old.length === length ? old : new type(length);
}
