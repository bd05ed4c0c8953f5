import type { NumericType, Tensor } from "@kernlet/tensor-types";
import { CHUNK_LENGTH, chunkMapper } from "./arrays/chunks.ts";
import { copyNatively } from "./arrays/native.ts";
import { type ConvertOptions, checkInput, outputFor } from "./arrays/output.ts";
import { convertValue } from "./formulas/convert-value.ts";

/**
 * Converts each element to another numeric type, and returns a tensor of the same shape that shares nothing with the
 * input. Quantization is neither applied nor kept: see `dequantize`.
 *
 * To a float, the exact value is rounded once, to nearest, ties to even. From a float to an integer, the fraction is
 * dropped and the rest clamped, with NaN giving 0. Between integers, the value wraps. Only zero is false.
 * @throws `InvalidType` or `InvalidShape` for a bad tensor, type or `out`; `InvalidArgument` if `out` overlaps the input.
 */
export function convert<D extends NumericType>(tensor: Tensor, dtype: D, options?: ConvertOptions<D>): Tensor<D> {
  const input = checkInput(tensor);
  const output = outputFor(input, dtype, options?.out);
  if (!copyNatively(input, output)) {
    const { length } = input.data;
    const map = chunkMapper("convert", input, output, (value) => convertValue(value, input.dtype, dtype));
    for (let start = 0; start < length; start += CHUNK_LENGTH) map(start, Math.min(start + CHUNK_LENGTH, length));
  }
  return output as Tensor<D>;
}
