// Exponentials and logarithms of float32, which are kerngen's, and of float64, to within a few of its last bits.
import * as single from "@kernlet/kerngen";
import { constant, polynomial, type Value } from "@kernlet/kerngen";

/** Adding this to a float64 rounds it to a whole number, and leaves that as an exponent field in its low bits. */
const EXPONENT_ROUNDER = 1.5 * 2 ** 52 + 1023;
/** ln 2 in two parts. The first is short enough that its product with an exponent is exact. */
const LN2_HIGH = 0.693359375;
const LN2_LOW = -2.1219444005469057e-4;
const SQRT_HALF_BITS = 0x3fe6a09e667f3bcdn;

/** The first coefficients of the series of e^x. */
export function taylor(count: number): number[] {
  const coefficients = [1];
  for (let i = 1; i < count; i++) coefficients.push(coefficients[i - 1] / i);
  return coefficients;
}

/** The first coefficients of `atanh(x) / x`, as a series in x². */
export function oddReciprocals(count: number): number[] {
  return Array.from({ length: count }, (_, i) => 1 / (2 * i + 1));
}

/** 2 to the power of the whole number nearest to a float64. */
export function powerOfTwo(exponent: Value): Value {
  return exponent.add(EXPONENT_ROUNDER).bitcast("i64").shl(52).bitcast("f64");
}

/** e^x. */
export function exp(x: Value): Value {
  if (x.element === "f32") return single.exp(x);
  const limited = constant("f64", 710).min(constant("f64", -746).max(x));
  const n = limited.mul(Math.LOG2E).round();
  const rest = n.mulAdd(-LN2_LOW, n.mulAdd(-LN2_HIGH, limited));
  // Two factors reach the infinite and subnormal results that one exponent field cannot.
  const half = n.mul(0.5).floor();
  return polynomial(rest, taylor(14))
    .mul(powerOfTwo(half))
    .mul(powerOfTwo(n.sub(half)));
}

/** e^x for x of 0 or less. */
export function expOfNegative(x: Value): Value {
  return x.element === "f32" ? single.expOfNegative(x) : exp(x);
}

/** e^x - 1, accurate near 0 too. */
export function expm1(x: Value): Value {
  const series = polynomial(x, taylor(x.element === "f32" ? 9 : 16).slice(1)).mul(x);
  return x.abs().lt(0.5).select(series, exp(x).sub(1));
}

/** {@link expm1} for x of 0 or less. */
export function expm1OfNegative(x: Value): Value {
  return x.element === "f32" ? single.expm1OfNegative(x) : expm1(x);
}

/** The hyperbolic tangent. */
export function tanh(x: Value): Value {
  if (x.element === "f32") return single.tanh(x);
  const e = expm1(constant("f64", 40).min(x.add(x)));
  return e.div(e.add(2));
}

/** The natural logarithm. */
export function log(x: Value): Value {
  if (x.element === "f32") return single.log(x);
  const isSubnormal = x.lt(2 ** -1022);
  const bits = isSubnormal.select(x.mul(2 ** 52), x).bitcast("i64");
  const exponent = bits.sub(SQRT_HALF_BITS).shr(52);
  const mantissa = bits.sub(exponent.shl(52)).bitcast("f64");
  const ratio = mantissa.sub(1).div(mantissa.add(1));
  const rest = polynomial(ratio.mul(ratio), oddReciprocals(11)).mul(ratio.add(ratio));
  const result = isSubnormal.select(exponent.sub(52), exponent).to("f64").mulAdd(Math.LN2, rest);
  return x.gt(0).select(x.lt(Infinity).select(result, x), x.eq(0).select(-Infinity, x.add(NaN)));
}

/** `log(1 + x)`, accurate near 0 too. */
export function log1p(x: Value): Value {
  const sum = x.add(1);
  // The logarithm's slope carries over what the sum has rounded away.
  const lost = x.sub(sum.sub(1)).div(sum);
  return sum.eq(1).select(x, log(sum).add(lost.eq(lost).select(lost, 0)));
}
