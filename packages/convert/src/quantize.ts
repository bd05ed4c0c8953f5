import {
  checkQuantization,
  KernletError,
  type NumericType,
  type Quantization,
  type Tensor,
  typeInfo,
} from "@kernlet/tensor-types";
import { mapByChannel } from "./arrays/channels.ts";
import { chunkMapper } from "./arrays/chunks.ts";
import { type ConvertOptions, checkInput, outputFor } from "./arrays/output.ts";
import { convertValue } from "./formulas/convert-value.ts";
import { dequantizeValue, type QuantizedType, quantizedRange, quantizeValue } from "./formulas/quantize-value.ts";

/** The difference of a narrow integer and such a zero point is exact in float32. */
const GREATEST_ZERO_POINT = 2 ** 23;

function invalidQuantization(problem: string): KernletError {
  return new KernletError("InvalidQuantization", problem);
}

/** Refuses parameters that the formulas' 32-bit arithmetic would get wrong. */
function checkParameters({ scale, zeroPoint }: Quantization, dtype: NumericType): void {
  const limit = typeInfo(dtype).bits < 32 ? GREATEST_ZERO_POINT : 0;
  for (const each of typeof scale === "number" ? [scale] : scale) {
    const rounded = Math.fround(each);
    if (rounded === 0 || rounded === Infinity) throw invalidQuantization(`the scale ${each} does not fit float32`);
  }
  for (const each of typeof zeroPoint === "number" ? [zeroPoint] : zeroPoint) {
    if (Math.abs(each) > limit) {
      throw invalidQuantization(`a zero point of ${dtype} must be ${limit ? `within ±${limit}` : 0}, got ${each}`);
    }
  }
}

/**
 * Turns floats into the integers that stand for them, per tensor or per channel, as TensorFlow Lite's reference does:
 * in float32, divide by the scale, round half away from zero, add the zero point and saturate. NaN gives the zero point.
 * The result carries `quantization`.
 * @throws What `convert` does, and `InvalidQuantization` for parameters that do not fit the shape or the type.
 */
export function quantize<D extends QuantizedType>(
  tensor: Tensor,
  dtype: D,
  quantization: Quantization,
  options?: ConvertOptions<D>,
): Tensor<D> {
  const input = checkInput(tensor);
  if (typeInfo(input.dtype).kind !== "float") {
    throw new KernletError("InvalidType", `quantize takes floats, got ${input.dtype}`);
  }
  quantizedRange(dtype);
  if (!quantization) throw invalidQuantization("quantize needs a scale and a zero point");
  checkParameters(checkQuantization(quantization, input.shape), dtype);
  const output = outputFor(input, dtype, options?.out);
  const map = chunkMapper("quantize", input, output, (value, scale, zeroPoint) =>
    quantizeValue(convertValue(value, input.dtype, "float32"), dtype, scale, zeroPoint),
  );
  mapByChannel(map, input.shape, quantization);
  return { ...output, quantization } as Tensor as Tensor<D>;
}

/**
 * The real numbers that a quantized tensor's integers stand for: `(stored - zeroPoint) * scale`, in float32.
 * @throws What `convert` does, and `InvalidQuantization` if the tensor has no `quantization` that fits it.
 */
export function dequantize(tensor: Tensor, options?: ConvertOptions<"float32">): Tensor<"float32"> {
  const input = checkInput(tensor);
  const { dtype, shape, quantization } = input;
  if (!typeInfo(dtype).kind.endsWith("int")) {
    throw new KernletError("InvalidType", `dequantize takes integers, got ${dtype}`);
  }
  if (!quantization) throw invalidQuantization("dequantize needs a tensor that has a quantization");
  checkParameters(quantization, dtype);
  const output = outputFor(input, "float32", options?.out);
  mapByChannel(chunkMapper("dequantize", input, output, dequantizeValue), shape, quantization);
  return output as Tensor<"float32">;
}
