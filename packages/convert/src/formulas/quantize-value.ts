import { constant, Value, type ValueLike } from "@kernlet/kerngen";
import { type DataType, integerRange, KernletError } from "@kernlet/tensor-types";

/** The types that real numbers can be quantized to: the integers whose values all fit in int32. */
export type QuantizedType = "int4" | "uint4" | "int8" | "uint8" | "int16" | "uint16" | "int32";

/** The float32 before 0.5. Adding 0.5 itself would carry this very number up to 1. */
const UNDER_HALF = 0.4999999701976776;
const SIGN_MASK = -0x80000000;

/** The least and greatest value of a {@link QuantizedType}. Any other type is refused. */
export function quantizedRange(dtype: DataType): readonly [min: number, max: number] {
  const range = integerRange(dtype);
  if (dtype !== "bool" && range[1] < 2 ** 31) return range;
  throw new KernletError("InvalidType", `expected int32 or a narrower integer type to quantize to, got ${dtype}`);
}

/**
 * The formula behind `quantize`, for use inside a kernel: an f32 over `scale` (f32), rounded half away from zero, plus
 * `zeroPoint` (i32), as an i32 saturated to the range of `dtype`. NaN gives the zero point, which must be 0 for int32.
 * @throws `InvalidType` unless `dtype` is a {@link QuantizedType}.
 */
export function quantizeValue(real: Value, dtype: DataType, scale: ValueLike, zeroPoint: ValueLike): Value {
  const [least, most] = quantizedRange(dtype).map((limit) => constant("i32", limit));
  const steps = real.div(scale);
  const nudge = steps.bitcast("i32").and(SIGN_MASK).or(constant("f32", UNDER_HALF).bitcast("i32"));
  const rounded = steps.add(nudge.bitcast("f32")).to("i32");
  // Clamping comes first, since the sum could wrap.
  return rounded.max(least.sub(zeroPoint)).min(most.sub(zeroPoint)).add(zeroPoint);
}

/**
 * The formula behind `dequantize`, for use inside a kernel: `(value - zeroPoint) * scale`, as an f32. The difference
 * is taken in the integer value's own element, and must fit there.
 */
export function dequantizeValue(value: Value, scale: ValueLike, zeroPoint: ValueLike): Value {
  const offset = zeroPoint instanceof Value ? zeroPoint.to(value.element) : zeroPoint;
  return value.sub(offset).to("f32").mul(scale);
}
