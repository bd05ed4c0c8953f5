import { constant, polynomial, type Value } from "@kernlet/kerngen";
import { exp } from "./elementary.ts";

/** Adding this to a float32 of under 2^22 rounds it to a whole number, which then lies in its low bits. */
const ROUNDER = 1.5 * 2 ** 23;
const ROUNDER_BITS = 0x4b400000;
/** Rounding to this many binary places first drops the noise that float32 leaves around a tie. */
const FRACTION_BITS = 12;
/** The polynomial nearest to 2^x from -0.5 to 0.5: within 1e-7 of it. */
const POWER_OF_TWO = [1, 0.693146978, 0.240222421, 0.0555073375, 0.00967151288, 0.00132647274];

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

/** Like {@link roundToInteger}, but ties go up, and it is exact only up to 2^10. NaN gives either extreme. */
export function roundTiesUp(x: Value, offset: number): Value {
  return x
    .add(ROUNDER / 2 ** FRACTION_BITS + offset + 0.5)
    .bitcast("i32")
    .shr(FRACTION_BITS)
    .sub((ROUNDER_BITS - (FRACTION_BITS << 23)) >> FRACTION_BITS);
}

/** `round(x * factor)`, limited to whole numbers from `least` to `most`, plus `offset`, as an i32. */
export function roundProduct(x: Value, factor: Value, offset: number, least: number, most: number): Value {
  const rounded = x.mulAdd(factor, ROUNDER).bitcast("i32");
  return rounded
    .max(ROUNDER_BITS + least)
    .min(ROUNDER_BITS + most)
    .sub(ROUNDER_BITS - offset);
}

/** The logistic function. Networks spend much of their time in it, so float32 takes the shortest way to 1e-5. */
export function sigmoid(x: Value): Value {
  if (x.element !== "f32") return constant("f64", 1).div(exp(x.neg()).add(1));
  // At 128 the exponent field is an infinity's, which makes the result 0.
  const power = constant("f32", 128).min(constant("f32", -64).max(x.mul(-Math.LOG2E)));
  const rounded = power.add(ROUNDER + 127);
  const fraction = polynomial(power.sub(rounded.sub(ROUNDER + 127)), POWER_OF_TWO);
  return constant("f32", 1).div(fraction.mulAdd(rounded.bitcast("i32").shl(23).bitcast("f32"), 1));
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
