import { constant, type Value } from "@kernlet/kerngen";

/** Adding this to a float32 of under 2^22 rounds it to a whole number, which then lies in its low bits. */
const ROUNDER = 1.5 * 2 ** 23;
const ROUNDER_BITS = 0x4b400000;
/** ln 2 in two parts. The first is short enough that its product with an exponent is exact. */
const LN2_HIGH = 0.693359375;
const LN2_LOW = Math.LN2 - LN2_HIGH;
/** Below this, e^x is no normal float32. */
const LEAST_EXPONENT = -87.3;

/** Evaluates a polynomial whose coefficients are given from the constant term up. */
export function polynomial(x: Value, coefficients: readonly number[]): Value {
  const highest = constant(x.element, coefficients[coefficients.length - 1]);
  return coefficients.slice(0, -1).reduceRight((sum, coefficient) => sum.mulAdd(x, coefficient), highest);
}

/**
 * `round(x) + offset` as an i32, with ties to even. It is exact up to 2^22 and
 * stays large beyond, so it suits a saturating store. NaN gives the least result.
 */
export function roundToInteger(x: Value, offset: number): Value {
  return x
    .max(-(2 ** 20))
    .add(ROUNDER)
    .bitcast("i32")
    .sub(ROUNDER_BITS - offset);
}

/** `round(x * factor)`, limited to whole numbers from `least` to `most`, plus `offset`, as an i32. */
export function roundProduct(x: Value, factor: Value, offset: number, least: number, most: number): Value {
  const rounded = x.mulAdd(factor, ROUNDER).bitcast("i32");
  return rounded
    .max(ROUNDER_BITS + least)
    .min(ROUNDER_BITS + most)
    .sub(ROUNDER_BITS - offset);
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
  const { rounded, rest } = splitExp(constant("f32", 89).min(constant("f32", -104).max(x)));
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
  const { rounded, rest } = splitExp(x);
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

/** The logistic function. */
export function sigmoid(x: Value): Value {
  const e = expOfNegative(x.abs().neg());
  return x.lt(0).select(e, 1).div(e.add(1));
}

/** The hyperbolic tangent. */
export function tanh(x: Value): Value {
  const e = expm1OfNegative(x.abs().mul(-2));
  return withSign(e.div(e.add(2)).abs(), x);
}

/** The normal distribution function, (1 + erf(x / sqrt 2)) / 2, to 1e-6: Abramowitz and Stegun's formula 7.1.28. */
export function normalCdf(x: Value): Value {
  const terms = [1, 0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638];
  let power = polynomial(
    x.abs(),
    terms.map((term, degree) => term * Math.SQRT1_2 ** degree),
  );
  for (let squarings = 0; squarings < 4; squarings++) power = power.mul(power);
  const tail = constant("f32", 0.5).div(power);
  return x.lt(0).select(tail, constant("f32", 1).sub(tail));
}
