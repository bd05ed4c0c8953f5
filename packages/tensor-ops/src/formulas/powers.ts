import { constant, log, polynomial, type Value } from "@kernlet/kerngen";
import { clamp } from "../quantization/real.ts";

/** Adding this to a float64 rounds it to a whole number, and leaves that as an exponent field in its low bits. */
const EXPONENT_ROUNDER = 1.5 * 2 ** 52 + 1023;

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

/** x^y for float32, with C's special cases. It uses 64-bit values, so that results such as 3^2 are exact. */
export function floatPower(x: Value, y: Value): Value {
  const exponent = clamp(log(x.abs(), "f64").mul(y.to("f64")), -110, 110);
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
