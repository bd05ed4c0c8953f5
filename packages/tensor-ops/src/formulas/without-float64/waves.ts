import { constant, polynomial, type Value } from "@kernlet/kerngen";
import { taylor } from "../elementary.ts";
import { hasSignBit } from "../powers.ts";
import { BIAS, decompose, FRACTION_BITS, isFiniteFloat, negatedIf } from "./bits.ts";

/** 1 / 2π in base 2^32, from its whole part on. */
const TURN_DIGITS = [0, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea];
const WINDOW_DIGITS = 3;
/** An angle below this needs no reduction. */
const SMALL_ANGLE = 0.75;

/** The fraction of a turn in the magnitude of an angle that is not small, in 64 bits: Payne and Hanek's method. */
function turnsIn(angle: Value): Value {
  const { mantissa, exponent } = decompose(angle);
  // Earlier bits of 1 / 2π give whole turns, and later ones too little to count.
  const firstBit = exponent.sub(BIAS + FRACTION_BITS - 32).to("u32");
  const firstDigit = firstBit.shr(5);
  const digits = Array.from({ length: WINDOW_DIGITS + 1 }, (_, i) =>
    TURN_DIGITS.slice(i, i + TURN_DIGITS.length - WINDOW_DIGITS).reduce(
      (found, digit, at) => firstDigit.eq(at).select(digit, found),
      constant("u32", 0),
    ),
  );
  const factor = mantissa.to("u32").to("u64");
  const [high, middle, low] = digits
    .slice(1)
    .map((next, i) => digits[i].shl(firstBit).or(next.shr(1).shr(firstBit.not())).to("u64").mul(factor));
  return high.shl(32).add(middle).add(low.shr(32));
}

/** The sine and cosine of any float32, to 3e-7 of each. */
export function sineAndCosine(angle: Value): { sine: Value; cosine: Value } {
  const turns = turnsIn(angle);
  const isSmall = angle.abs().lt(SMALL_ANGLE);
  const nearest = turns.add(2n ** 61n).shr(62);
  const quarters = isSmall.select(0, nearest.to("i32"));
  const beyond = turns.shl(2).bitcast("i64").to("f32");
  const rest = isSmall.select(angle.abs(), beyond.mul(Math.PI * 2 ** -65));
  const [even, odd] = [0, 1].map((parity) =>
    polynomial(
      rest.mul(rest).neg(),
      taylor(11).filter((_, power) => power % 2 === parity),
    ),
  );
  const sineAt = (quarter: Value): Value => {
    const wave = negatedIf(quarter.and(2).ne(0), quarter.and(1).eq(0).select(odd.mul(rest), even));
    return isFiniteFloat(angle).select(wave, NaN);
  };
  return { sine: negatedIf(hasSignBit(angle), sineAt(quarters)), cosine: sineAt(quarters.add(1)) };
}
