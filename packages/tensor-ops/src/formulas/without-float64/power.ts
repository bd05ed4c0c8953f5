import { constant, log, polynomial, type Value } from "@kernlet/kerngen";
import { taylor } from "../elementary.ts";
import { signedPower } from "../powers.ts";
import { BIAS, decompose, FRACTION_BITS, scaled } from "./bits.ts";

const SQRT_HALF_BITS = 0x3f3504f3;
const ONE_BITS = BIAS << FRACTION_BITS;
/** From this term on, a series is so small that float32 adds it up closely enough. */
const FIXED_TERMS = 4;
/** The series of log2(1 + x) / x, and of 2^x. */
const logSeries = (): number[] => Array.from({ length: 24 }, (_, i) => ((-1) ** i * Math.LOG2E) / (i + 1));
const powerSeries = (): number[] => taylor(11).map((term, i) => term * Math.LN2 ** i);

/** A polynomial of an i32 with `inputBits` of fraction, as an i64 with `bits` of them. The two add up to 62 at most. */
function fixedPolynomial(x: Value, inputBits: number, coefficients: readonly number[], bits: number): Value {
  const tail = polynomial(x.to("f32").mul(2 ** -inputBits), coefficients.slice(FIXED_TERMS));
  const first = tail
    .mul(2 ** 30)
    .to("i32")
    .to("i64")
    .shl(bits - 30);
  return coefficients.slice(0, FIXED_TERMS).reduceRight(
    (sum, term) =>
      sum
        .mul(x.to("i64"))
        .shr(inputBits)
        .add(Math.round(term * 2 ** bits)),
    first,
  );
}

/** The binary logarithm of a finite float32 above 0, as an i64 with 54 bits of fraction. */
function fixedLogarithm(x: Value): Value {
  const isSubnormal = x.lt(2 ** -126);
  const bits = isSubnormal.select(x.mul(2 ** FRACTION_BITS), x).bitcast("i32");
  const exponent = bits.sub(SQRT_HALF_BITS).shr(FRACTION_BITS);
  // The mantissa's distance from 1, with 24 bits of fraction. Above 1, floats lie twice as far apart.
  const steps = bits.sub(exponent.shl(FRACTION_BITS)).sub(ONE_BITS);
  const distance = steps.add(steps.max(0));
  const fraction = fixedPolynomial(distance, 24, logSeries(), 38).mul(distance.to("i64")).shr(8);
  return isSubnormal.select(exponent.sub(FRACTION_BITS), exponent).to("i64").shl(54).add(fraction);
}

/** The product of such a logarithm and a float32, with 30 bits of fraction. */
function fixedProduct(logarithm: Value, y: Value): Value {
  const { mantissa, exponent } = decompose(y);
  const factor = y.lt(0).select(mantissa.neg(), mantissa).to("i64");
  const product = logarithm
    .shr(24)
    .mul(factor)
    .add(
      logarithm
        .and(2 ** 24 - 1)
        .mul(factor)
        .shr(24),
    );
  const shift = exponent.sub(BIAS + FRACTION_BITS);
  return product.shl(shift.max(0).to("i64")).shr(shift.neg().max(0).min(63).to("i64"));
}

/** x^y for float32, within its last bit, and exact where a float32 can be. */
export function power(x: Value, y: Value): Value {
  const doublings = fixedProduct(fixedLogarithm(x.abs()), y);
  const fixed = fixedPolynomial(doublings.to("i32").and(2 ** 30 - 1), 30, powerSeries(), 32);
  const mantissa = fixed
    .add(2 ** 8)
    .shr(9)
    .to("i32")
    .add(ONE_BITS - 2 ** FRACTION_BITS)
    .bitcast("f32");
  // An estimate tells the results that are out of range, and those of zeros and infinities.
  const estimate = log(x.abs()).mul(y);
  const inRange = scaled(mantissa, doublings.shr(30).to("i32"));
  const magnitude = estimate.gt(100).select(Infinity, estimate.lt(-110).select(0, inRange));
  return signedPower(x, y, x.ne(x).or(y.ne(y)).select(constant("f32", NaN), magnitude));
}
