import { constant, type Value } from "@kernlet/kerngen";
import { hasSignBit } from "../powers.ts";
import { BIAS, decompose, FRACTION_BITS, isFiniteFloat, negatedIf, scaled } from "./bits.ts";

/** So many bits fit above a mantissa in a u32. */
const DIGIT_BITS = 8;
const WIDEST_GAP = 2 * BIAS - 1;
/** A float32 from here up is a whole number, with bits to spare. */
const LARGE_QUOTIENT = 2 ** 26;

/** Long division of the magnitudes, where `x` has no more than `mostGap` binary places above `y`. Both are u32. */
function divideMantissas(x: Value, y: Value, mostGap: number): { quotient: Value; rest: Value } {
  const [dividend, divisor] = [decompose(x), decompose(y)];
  const gap = dividend.exponent.sub(divisor.exponent);
  const unit = divisor.mantissa.to("u32");
  let [quotient, rest] = [constant("u32", 0), dividend.mantissa.to("u32")];
  for (let done = 0; done < mostGap; done += DIGIT_BITS) {
    const shift = gap.sub(done).max(0).min(DIGIT_BITS).to("u32");
    const raised = rest.shl(shift);
    const digit = raised.div(unit);
    [quotient, rest] = [quotient.shl(shift).add(digit), raised.sub(digit.mul(unit))];
  }
  return { quotient: gap.lt(0).select(0, quotient), rest: gap.lt(0).select(dividend.mantissa.to("u32"), rest) };
}

/** The exact remainder of two float32, with the dividend's sign. */
export function floatRemainder(x: Value, y: Value): Value {
  const { rest } = divideMantissas(x, y, WIDEST_GAP);
  const magnitude = scaled(rest.to("f32"), decompose(y).exponent.sub(BIAS + FRACTION_BITS));
  // As from a subtraction, what divides evenly leaves +0.
  const result = x
    .abs()
    .lt(y.abs())
    .select(x, negatedIf(hasSignBit(x).and(rest.ne(0)), magnitude));
  return isFiniteFloat(x).and(y.ne(0)).and(y.eq(y)).select(result, NaN);
}

/** `x / y` rounded down, for float32. A GPU's own quotient can fall just short of a whole number. */
export function floorDivide(x: Value, y: Value): Value {
  const estimate = x.div(y);
  const { quotient, rest } = divideMantissas(x, y, Math.log2(LARGE_QUOTIENT) + 1);
  const isNegative = hasSignBit(x).xor(hasSignBit(y));
  const exact = negatedIf(isNegative, quotient.add(isNegative.and(rest.ne(0)).to("u32")).to("f32"));
  const isOrdinary = isFiniteFloat(x).and(isFiniteFloat(y)).and(y.ne(0));
  return isOrdinary.and(estimate.abs().lt(LARGE_QUOTIENT)).select(exact, estimate);
}
