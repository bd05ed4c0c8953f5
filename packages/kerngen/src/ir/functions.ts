// Elementary functions as formulas, so that every target has them and gives the same results.
import { invalidKernel } from "./elements.ts";
import { constant, typeName, type Value } from "./value.ts";

/** Adding this to a float32 of under 2^22 rounds it to a whole number, which then lies in its low bits. */
const ROUNDER = 1.5 * 2 ** 23;
const ROUNDER_BITS = 0x4b400000;
/** ln 2 in two parts. The first is short enough that its product with an exponent is exact. */
const LN2_HIGH = 0.693359375;
const LN2_LOW = Math.LN2 - LN2_HIGH;
/** Below this, e^x is no normal float32. */
const LEAST_EXPONENT = -87.3;
const SQRT_HALF_BITS = 0x3f3504f3;
const LOG_SERIES = [1, 1 / 3, 1 / 5, 1 / 7, 1 / 9, 1 / 11, 1 / 13];

function float32(name: string, x: Value): Value {
  if (x.element !== "f32") throw invalidKernel(`${name} takes f32, got ${typeName(x)}`);
  return x;
}

/** Evaluates a polynomial whose coefficients are given from the constant term up. */
export function polynomial(x: Value, coefficients: readonly number[]): Value {
  const highest = constant(x.element, coefficients[coefficients.length - 1]);
  return coefficients.slice(0, -1).reduceRight((sum, coefficient) => sum.mulAdd(x, coefficient), highest);
}

/** Splits e^x into 2^n * (1 + rest). `rounded` holds n in its low bits. */
function splitExp(x: Value): { rounded: Value; rest: Value } {
  const rounded = x.mulAdd(Math.LOG2E, ROUNDER);
  const n = rounded.sub(ROUNDER);
  const r = n.mulAdd(-LN2_LOW, n.mulAdd(-LN2_HIGH, x));
  return { rounded: rounded.bitcast("i32"), rest: polynomial(r, [1, 1 / 2, 1 / 6, 1 / 24, 1 / 120, 1 / 720]).mul(r) };
}

function powerOfTwo(exponent: Value): Value {
  return exponent.add(127).shl(23).bitcast("f32");
}

/** e^x for any float32. */
export function exp(x: Value): Value {
  const { rounded, rest } = splitExp(constant("f32", 89).min(constant("f32", -104).max(float32("exp", x))));
  // Two factors reach the infinite and subnormal results that one exponent field cannot.
  const n = rounded.sub(ROUNDER_BITS);
  const half = n.shr(1);
  return rest
    .add(1)
    .mul(powerOfTwo(half))
    .mul(powerOfTwo(n.sub(half)));
}

/** e^x for x of 0 or less. It gives 0 in place of subnormal results, which are slow on many CPUs. */
export function expOfNegative(x: Value): Value {
  const { rounded, rest } = splitExp(float32("expOfNegative", x));
  const scale = powerOfTwo(rounded);
  return x.lt(LEAST_EXPONENT).select(0, rest.mulAdd(scale, scale));
}

/** e^x - 1 for x of 0 or less, accurate near 0 too. */
export function expm1OfNegative(x: Value): Value {
  const { rounded, rest } = splitExp(constant("f32", -20).max(x));
  const scale = powerOfTwo(rounded);
  return rest.mulAdd(scale, scale.sub(1));
}

/** A float32 of 0 or more, given the sign of another. */
function withSign(magnitude: Value, sign: Value): Value {
  return magnitude
    .bitcast("i32")
    .or(sign.bitcast("i32").and(2 ** 31))
    .bitcast("f32");
}

/** The hyperbolic tangent of a float32. */
export function tanh(x: Value): Value {
  const e = expm1OfNegative(float32("tanh", x).abs().mul(-2));
  return withSign(e.div(e.add(2)).abs(), x);
}

/** The natural logarithm of a float32, as a float32 or, to 12 digits, as a float64. */
export function log(x: Value, element: "f32" | "f64" = "f32"): Value {
  const isSubnormal = float32("log", x).lt(2 ** -126);
  const bits = isSubnormal.select(x.mul(2 ** 23), x).bitcast("i32");
  const exponent = bits.sub(SQRT_HALF_BITS).shr(23);
  const mantissa = bits.sub(exponent.shl(23)).bitcast("f32").to(element);
  const ratio = mantissa.sub(1).div(mantissa.add(1));
  const rest = polynomial(ratio.mul(ratio), LOG_SERIES.slice(0, element === "f64" ? 7 : 5)).mul(ratio.add(ratio));
  const result = isSubnormal.select(exponent.sub(23), exponent).to(element).mulAdd(Math.LN2, rest);
  const special = x.eq(0).select(-Infinity, x.gt(0).select(x, NaN));
  return x.gt(0).and(x.lt(Infinity)).select(result, special.to(element));
}
