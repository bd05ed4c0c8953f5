import {
  checkTensor,
  type DataArrays,
  formatType,
  KernletError,
  type NumericType,
  sameShape,
  type Tensor,
  zeros,
} from "@kernlet/tensor-types";
import { numericInfo } from "../formulas/convert-value.ts";

/** Options of `convert`, `quantize` and `dequantize`. */
export interface ConvertOptions<D extends NumericType> {
  /** Where to write the result instead of a new array. It must fit exactly, and must not overlap the input. */
  readonly out?: DataArrays[D] | Tensor<D>;
}

/** Checks that `tensor` is a well-formed tensor of a numeric type. */
export function checkInput(tensor: Tensor): Tensor<NumericType> {
  const input = checkTensor(tensor);
  numericInfo(input.dtype);
  return input as Tensor<NumericType>;
}

function overlap(a: ArrayBufferView, b: ArrayBufferView): boolean {
  const end = Math.min(a.byteOffset + a.byteLength, b.byteOffset + b.byteLength);
  return a.buffer === b.buffer && Math.max(a.byteOffset, b.byteOffset) < end;
}

/** The tensor that will hold the result: over `out` once that is checked, or else a new one. */
export function outputFor(input: Tensor<NumericType>, dtype: NumericType, out: unknown): Tensor<NumericType> {
  numericInfo(dtype);
  const shape = input.shape.slice();
  if (out === undefined) return zeros(dtype, shape);
  const given = checkInput((ArrayBuffer.isView(out) ? { dtype, shape, data: out } : out) as Tensor);
  if (given.dtype !== dtype || !sameShape(given.shape, shape)) {
    const code = given.dtype === dtype ? "InvalidShape" : "InvalidType";
    throw new KernletError(code, `out must be ${formatType({ dtype, shape })}, got ${formatType(given)}`);
  }
  if (overlap(input.data, given.data)) throw new KernletError("InvalidArgument", "out overlaps the input");
  return { dtype, shape, data: given.data } as Tensor<NumericType>;
}
