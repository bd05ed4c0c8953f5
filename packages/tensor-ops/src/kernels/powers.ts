import { constant, type Value } from "@kernlet/kerngen";
import { polynomial } from "./math.ts";
import { clamp } from "./real.ts";

const SQRT_HALF_BITS = 0x3f3504f3;
/** Adding this to a float64 rounds it to a whole number, and leaves that as an exponent field in its low bits. */
const EXPONENT_ROUNDER = 1.5 * 2 ** 52 + 1023;

/** 1, 1/3, 1/5 and so on. */
export function oddReciprocals(count: number): number[] {
  return Array.from({ length: count }, (_, i) => 1 / (2 * i + 1));
}

/** The first coefficients of the series of e^x. */
export function taylor(count: number): number[] {
  const coefficients = [1];
  for (let i = 1; i < count; i++) coefficients.push(coefficients[i - 1] / i);
  return coefficients;
}

/** Whether a float is negative, or -0. */
export function hasSignBit(x: Value): Value {
  return x.bitcast(x.element === "f64" ? "i64" : "i32").lt(0);
}

/** The natural logarithm of a float32, as a float32 or, to 12 digits, as a float64. */
export function logarithm(x: Value, element: "f32" | "f64" = "f32"): Value {
  const isSubnormal = x.lt(2 ** -126);
  const bits = isSubnormal.select(x.mul(2 ** 23), x).bitcast("i32");
  const exponent = bits.sub(SQRT_HALF_BITS).shr(23);
  const mantissa = bits.sub(exponent.shl(23)).bitcast("f32").to(element);
  const ratio = mantissa.sub(1).div(mantissa.add(1));
  const rest = polynomial(ratio.mul(ratio), oddReciprocals(element === "f64" ? 7 : 5)).mul(ratio.add(ratio));
  const result = isSubnormal.select(exponent.sub(23), exponent).to(element).mulAdd(Math.LN2, rest);
  const special = x.eq(0).select(-Infinity, x.gt(0).select(x, NaN));
  return x.gt(0).and(x.lt(Infinity)).select(result, special.to(element));
}

/** x^y for float32, with C's special cases. It uses 64-bit values, so that results such as 3^2 are exact. */
export function floatPower(x: Value, y: Value): Value {
  const exponent = clamp(logarithm(x.abs(), "f64").mul(y.to("f64")), -110, 110);
  const rounded = exponent.mulAdd(Math.LOG2E, EXPONENT_ROUNDER);
  const rest = rounded.sub(EXPONENT_ROUNDER).mulAdd(-Math.LN2, exponent);
  const magnitude = polynomial(rest, taylor(10)).mul(rounded.bitcast("i64").shl(52).bitcast("f64")).to("f32");

  const isWhole = (value: Value): Value => value.floor().eq(value);
  const isOdd = isWhole(y).and(isWhole(y.mul(0.5)).not());
  const isComplex = x.lt(0).and(x.gt(-Infinity)).and(isWhole(y).not());
  const isOne = y
    .eq(0)
    .or(x.eq(1))
    .or(x.eq(-1).and(y.abs().eq(Infinity)));
  return isOne.select(1, isComplex.select(NaN, hasSignBit(x).and(isOdd).select(magnitude.neg(), magnitude)));
}

/** x^y for an i32 `y` of 0 or more. It wraps. */
export function integerPower(x: Value, y: Value): Value {
  let result = constant("i32", 1);
  for (let bit = 30; bit >= 0; bit--) {
    const factor = y
      .and(1 << bit)
      .eq(0)
      .select(1, x);
    result = result.mul(result).mul(factor);
  }
  return result;
}
