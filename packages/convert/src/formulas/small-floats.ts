import type { Value } from "@kernlet/kerngen";
import type { DataType } from "@kernlet/tensor-types";

/** A float of under 32 bits: a sign bit, an exponent biased by half its range, and a fraction. */
export interface FloatFormat {
  readonly exponentBits: number;
  readonly fractionBits: number;
  /** The least pattern that is not finite: infinity, or NaN in a format that has none. */
  readonly overflow: number;
  readonly nan: number;
}

/** The floats that kernels hold as bit patterns. */
export const SMALL_FLOATS: { readonly [D in DataType]?: FloatFormat } = {
  float8_e4m3fn: { exponentBits: 4, fractionBits: 3, overflow: 0x7f, nan: 0x7f },
  float8_e5m2: { exponentBits: 5, fractionBits: 2, overflow: 0x7c, nan: 0x7e },
  float16: { exponentBits: 5, fractionBits: 10, overflow: 0x7c00, nan: 0x7e00 },
  bfloat16: { exponentBits: 8, fractionBits: 7, overflow: 0x7f80, nan: 0x7fc0 },
};

const F32_FRACTION_BITS = 23;
const F32_BIAS = 127;
const F32_EXPONENT_MASK = 0x7f800000;
const F32_MAGNITUDE_MASK = 0x7fffffff;
const F64_FRACTION_BITS = 52;

/** How a format's fields lie against float32's. */
interface Layout {
  readonly signBit: number;
  /** How many more fraction bits float32 has. */
  readonly shift: number;
  /** The difference of the biases, in the place of float32's exponent. */
  readonly rebias: number;
  readonly leastNormal: number;
}

function layoutOf({ exponentBits, fractionBits }: FloatFormat): Layout {
  const bias = 2 ** (exponentBits - 1) - 1;
  return {
    signBit: exponentBits + fractionBits,
    shift: F32_FRACTION_BITS - fractionBits,
    rebias: (F32_BIAS - bias) << F32_FRACTION_BITS,
    leastNormal: 1 / 2 ** (bias - 1),
  };
}

/** The f32 that an i32 bit pattern stands for. It is exact. */
export function decodeFloat(pattern: Value, format: FloatFormat): Value {
  const { signBit, shift, rebias, leastNormal } = layoutOf(format);
  if (rebias === 0) return pattern.shl(shift).bitcast("f32");
  const magnitude = pattern.and(2 ** signBit - 1);
  const normal = magnitude.shl(shift).add(rebias).bitcast("f32");
  // A subnormal has no leading 1 and counts double. That reading is the lesser of the two only for subnormals.
  const finite = normal.min(normal.add(normal).sub(leastNormal)).bitcast("i32");
  const bits = magnitude.lt(format.overflow).select(finite, finite.or(F32_EXPONENT_MASK));
  return bits.or(pattern.shr(signBit).shl(31)).bitcast("f32");
}

/** The i32 bit pattern nearest to a value of any wide element but bool, ties to even. */
export function encodeFloat(value: Value, format: FloatFormat): Value {
  const { signBit, shift, rebias, leastNormal } = layoutOf(format);
  const bits = toFloat32ForRounding(value, format).bitcast("i32");
  const magnitude = bits.and(F32_MAGNITUDE_MASK);
  const isOdd = magnitude.shr(shift).and(1);
  const underHalf = 2 ** (shift - 1) - 1;
  let pattern = magnitude
    .add(isOdd)
    .add(underHalf - rebias)
    .shr(shift);
  if (rebias !== 0) {
    // The last bit of this float32 is worth one subnormal step, so the addition does the rounding.
    const anchor = leastNormal * 2 ** shift;
    const anchored = magnitude.bitcast("f32").min(leastNormal).add(anchor);
    const subnormal = anchored.bitcast("i32").and(2 ** F32_FRACTION_BITS - 1);
    pattern = pattern.max(subnormal).min(format.overflow);
  }
  const sign = bits.shr(31).and(2 ** signBit);
  return magnitude.gt(F32_EXPONENT_MASK).select(format.nan, pattern).or(sign);
}

/** Clears an integer's low `count` bits, and sets the next one if any of them was set. */
function roundToOdd(integer: Value, count: number): Value {
  const low = 2 ** count - 1;
  return integer.or(integer.and(low).add(low)).and(-low - 1);
}

/**
 * An f32 that rounds to `format` as `value` itself does. Rounding to nearest twice can make a tie out of a near tie;
 * rounding to odd first, with two bits to spare, cannot.
 */
function toFloat32ForRounding(value: Value, format: FloatFormat): Value {
  const { element } = value;
  if (element === "f64") {
    const bits = roundToOdd(value.bitcast("i64"), F64_FRACTION_BITS - format.fractionBits - 2);
    return bits.bitcast("f64").to("f32");
  }
  // An integer that float32 cannot hold overflows every format with a shorter exponent.
  if (element === "f32" || layoutOf(format).rebias !== 0) return value.to("f32");
  const [float, precision, width] = element.endsWith("64") ? (["f64", 53, 64] as const) : (["f32", 24, 32] as const);
  const nearest = value.to(float);
  const isExact = nearest.abs().lt(2 ** precision);
  return toFloat32ForRounding(isExact.select(nearest, roundToOdd(value, width - precision).to(float)), format);
}
