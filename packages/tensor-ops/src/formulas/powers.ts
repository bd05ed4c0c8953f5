import { constant, elementBytes, log, polynomial, type Value } from "@kernlet/kerngen";
import { clamp } from "../quantization/real.ts";
import { powerOfTwo, taylor } from "./elementary.ts";

/** Whether a float is negative, or -0. */
export function hasSignBit(x: Value): Value {
  return x.bitcast(x.element === "f64" ? "i64" : "i32").lt(0);
}

function isWhole(x: Value): Value {
  return x.floor().eq(x);
}

/** x^y from |x|^y, with C's special cases. */
export function signedPower(x: Value, y: Value, magnitude: Value): Value {
  const isOdd = isWhole(y).and(isWhole(y.mul(0.5)).not());
  const isComplex = x.lt(0).and(x.gt(-Infinity)).and(isWhole(y).not());
  const isOne = y
    .eq(0)
    .or(x.eq(1))
    .or(x.eq(-1).and(y.abs().eq(Infinity)));
  return isOne.select(1, isComplex.select(NaN, hasSignBit(x).and(isOdd).select(magnitude.neg(), magnitude)));
}

/** x^y for float32. It uses 64-bit values, so that results such as 3^2 are exact. */
export function floatPower(x: Value, y: Value): Value {
  const exponent = clamp(log(x.abs(), "f64").mul(y.to("f64")), -110, 110);
  const doublings = exponent.mul(Math.LOG2E).round();
  const rest = doublings.mulAdd(-Math.LN2, exponent);
  return signedPower(x, y, polynomial(rest, taylor(10)).mul(powerOfTwo(doublings)).to("f32"));
}

/** x^y for integers, where `y` is 0 or more. It wraps. */
export function integerPower(x: Value, y: Value): Value {
  let result = constant(x.element, 1);
  for (let bit = 8 * elementBytes(y.element) - 2; bit >= 0; bit--) {
    result = result.mul(result).mul(y.shr(bit).and(1).eq(0).select(1, x));
  }
  return result;
}
