import { constant, type Value } from "@kernlet/kerngen";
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
const F32_FRACTION_MASK = 0x7fffff;
const F32_NAN = 0x7fc00000;
const F64_FRACTION_BITS = 52;

/** How a format's fields lie against float32's. */
interface Layout {
  readonly signBit: number;
  /** How many more fraction bits float32 has. */
  readonly shift: number;
  readonly bias: number;
  readonly leastNormal: number;
}

/** Exact on every engine, which `**` need not be. */
function powerOfTwo(exponent: number): number {
  return exponent < 0 ? 1 / powerOfTwo(-exponent) : Number(1n << BigInt(exponent));
}

function layoutOf({ exponentBits, fractionBits }: FloatFormat): Layout {
  const bias = (1 << (exponentBits - 1)) - 1;
  const shift = F32_FRACTION_BITS - fractionBits;
  return { signBit: exponentBits + fractionBits, shift, bias, leastNormal: powerOfTwo(1 - bias) };
}

/** The f32 that an i32 bit pattern stands for. It is exact, and its arithmetic meets no subnormal float32. */
export function decodeFloat(pattern: Value, format: FloatFormat): Value {
  const { signBit, shift, bias, leastNormal } = layoutOf(format);
  const aligned = pattern.shl(shift);
  if (bias === F32_BIAS) return aligned.bitcast("f32");
  // Ones above the exponent hide the sign. If they fill float32's exponent, infinity and NaN are right as well.
  const hasInfinity = format.overflow !== format.nan;
  const ones = (hasInfinity ? 256 : 128) - 2 ** format.exponentBits;
  const raised = aligned.or(ones << F32_FRACTION_BITS).bitcast("f32");
  const normal = raised.mul(powerOfTwo(F32_BIAS - bias - ones));
  // A subnormal has no leading 1 and counts double. That reading is the lesser of the two only for subnormals.
  const magnitude = normal.min(normal.add(normal).sub(leastNormal)).bitcast("i32");
  const bits = magnitude.or(pattern.shr(signBit).shl(31));
  return (hasInfinity ? bits : pattern.and(format.nan).eq(format.nan).select(F32_NAN, bits)).bitcast("f32");
}

/** The i32 bit pattern nearest to a value of any wide element but bool, ties to even. */
export function encodeFloat(value: Value, format: FloatFormat): Value {
  const { signBit, shift, bias, leastNormal } = layoutOf(format);
  const real = toFloat32ForRounding(value, format);
  const sign = real
    .bitcast("i32")
    .shr(31)
    .and(1 << signBit);
  const rebias = (F32_BIAS - bias) << F32_FRACTION_BITS;
  const roundNormal = (magnitude: Value): Value => {
    const bits = magnitude.bitcast("i32");
    const underHalf = (1 << (shift - 1)) - 1;
    return bits
      .add(bits.shr(shift).and(1))
      .add(underHalf - rebias)
      .shr(shift);
  };
  const magnitude = real.abs();
  if (bias === F32_BIAS) return real.ne(real).select(format.nan, roundNormal(magnitude)).or(sign);

  // NaN passes the ceiling, so that it alone rounds to more than the overflow pattern.
  const ceiling = constant("i32", (format.overflow << shift) + rebias).bitcast("f32");
  const normal = roundNormal(ceiling.min(magnitude)).min(format.nan);
  // The last bit of this sum is worth one subnormal step, so the addition does the rounding.
  const anchored = magnitude.min(leastNormal).add(leastNormal * (1 << shift));
  const subnormal = anchored.bitcast("i32").and(F32_FRACTION_MASK);
  return normal.max(subnormal).or(sign);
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
  if (element === "f32" || layoutOf(format).bias < F32_BIAS) return value.to("f32");
  const [float, precision, width] = element.endsWith("64") ? (["f64", 53, 64] as const) : (["f32", 24, 32] as const);
  const nearest = value.to(float);
  const isExact = nearest.abs().lt(2 ** precision);
  return toFloat32ForRounding(isExact.select(nearest, roundToOdd(value, width - precision).to(float)), format);
}
