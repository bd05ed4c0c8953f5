import { constant, polynomial, type Value } from "@kernlet/kerngen";
import { oddReciprocals, taylor } from "./elementary.ts";
import { hasSignBit } from "./powers.ts";

/** 1 / 2π in base 2^29, so that the product of a digit and a float32 is exact in a float64. */
const TURN_DIGITS = [0x517cc1b, 0xe4e4415, 0x53f84ea, 0x1f47d4d3, 0xee06db1, 0x95993c4];

/** A float64 as a sum of three, each with no more bits than a float32. */
function shortParts(x: Value): Value[] {
  const high = x.to("f32").to("f64");
  const middle = x.sub(high).to("f32").to("f64");
  return [high, middle, x.sub(high).sub(middle)];
}

/** The sine of a float within float32's range, advanced by some turns. It uses 64-bit values. */
export function sine(x: Value, phase: number): Value {
  const isWide = x.element === "f64";
  const fraction = (turns: Value): Value => turns.sub(turns.round());
  const turns = (isWide ? shortParts(x) : [x.to("f64")])
    .flatMap((angle) => TURN_DIGITS.map((digit, i) => fraction(angle.mul(digit * 2 ** (-29 * (i + 1))))))
    .reduce((sum, part) => sum.add(part))
    .add(phase);
  const halves = turns.mul(2).round();
  const rest = halves.mulAdd(-0.5, turns).mul(2 * Math.PI);
  const oddTerms = taylor(isWide ? 22 : 14).filter((_, power) => power % 2 === 1);
  const result = polynomial(rest.mul(rest).neg(), oddTerms).mul(rest);
  return fraction(halves.mul(0.5)).eq(0).select(result, result.neg()).to(x.element);
}

/** The angle of the point (x, y), in float32 or float64, with C's results for zeros and infinities. */
export function angleOf(y: Value, x: Value): Value {
  const isSteep = y.abs().gt(x.abs());
  const [short, long] = [isSteep.select(x, y).abs(), isSteep.select(y, x).abs()];
  const slope = short.eq(long).select(long.gt(0).to(x.element), short.div(long));
  // The series is slow near 1, so larger slopes are measured from the diagonal.
  const isNearDiagonal = slope.gt(Math.SQRT2 - 1);
  const t = isNearDiagonal.select(slope.sub(1).div(slope.add(1)), slope);
  const terms = oddReciprocals(x.element === "f64" ? 20 : 9);
  const series = polynomial(t.mul(t).neg(), terms).mul(t);
  const mirror = (condition: Value, angle: Value, sum: number): Value =>
    condition.select(constant(x.element, sum).sub(angle), angle);
  const inOctant = isNearDiagonal.select(series.add(Math.PI / 4), series);
  const angle = mirror(hasSignBit(x), mirror(isSteep, inOctant, Math.PI / 2), Math.PI);
  return hasSignBit(y).select(angle.neg(), angle);
}
