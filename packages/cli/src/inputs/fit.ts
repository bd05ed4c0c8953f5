import { convert } from "@kernlet/convert";
import { formatType, integerRange, KernletError, quote, type Shape, type Tensor } from "@kernlet/tensor-types";
import type { TensorInfo } from "kernlet";

/** Whether a shape is one of those that `wanted` allows, where -1 is any size. */
export function fits(shape: Shape, wanted: Shape): boolean {
  return shape.length === wanted.length && wanted.every((size, axis) => size === -1 || size === shape[axis]);
}

/** Converts between floats, and between integers that keep their values. Anything else would be a guess. */
function withType(given: Tensor, input: TensorInfo, misfit: (code: string, why?: string) => Error): Tensor {
  const { dtype } = input;
  if (given.dtype === dtype) return given;
  if (dtype === "string" || dtype === "complex64") throw misfit("InvalidType");
  if (given.dtype.includes("float") && dtype.includes("float")) return convert(given, dtype);
  if (!given.dtype.includes("int") || !dtype.includes("int")) throw misfit("InvalidType");
  if (input.quantization && given.dtype.endsWith("int8")) {
    throw misfit("InvalidType", ", whose bytes stand for other numbers");
  }
  const [least, greatest] = integerRange(dtype);
  for (const value of given.data as Iterable<number | bigint>) {
    // `greatest + 1` is a power of two, and so exact even where `greatest` is not.
    if (value < least || value >= greatest + 1) throw misfit("InvalidValue", `, which holds ${value}`);
  }
  return convert(given, dtype);
}

/** Makes an array as NumPy writes it fit an input: in NumPy's wider default types, or without the batch dimension. */
export function fitInput(given: Tensor, input: TensorInfo): Tensor {
  const misfit = (code: string, why = ""): KernletError =>
    new KernletError(code, `input ${quote(input.name)} must be ${formatType(input)}, got ${formatType(given)}${why}`);
  const scalar = given.shape.length === 1 && given.shape[0] === 1 ? [[]] : [];
  const shape = [given.shape, [1, ...given.shape], ...scalar].find(
    (shape) => input.anyRank || fits(shape, input.shape),
  );
  if (!shape) throw misfit("InvalidShape");
  return { ...withType(given, input, misfit), shape };
}
