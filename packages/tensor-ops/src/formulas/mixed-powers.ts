import { constant, type Value } from "@kernlet/kerngen";
import { exp, log } from "./elementary.ts";
import { floatPower, integerPower, signedPower } from "./powers.ts";

/** Up to this power, products lose no more than a few of the last bits. */
const MOST_FACTORS = 8;
/** More than the relative error of a float64 power that fits an int64. */
const POWER_ERROR = 2e-14;

function isFloat({ element }: Value): boolean {
  return element.startsWith("f");
}

/** A formula for x^y of products and square roots alone, if there is a short one. */
export function quickPower(y: number, isOfFloats: boolean): ((x: Value) => Value) | undefined {
  const size = Math.abs(y);
  if (size > MOST_FACTORS || !Number.isInteger(isOfFloats ? 4 * y : y) || (y < 0 && !isOfFloats)) return undefined;
  return (x) => {
    const one = constant(x.element, 1);
    const factors = new Array<Value>(Math.floor(size)).fill(x);
    if (size % 1 > 0) {
      // As in C, -0 and -Infinity have the roots of their opposites.
      const root = x.eq(-Infinity).select(Infinity, x).sqrt().abs();
      factors.fill(x.abs());
      if (size % 1 >= 0.5) factors.push(root);
      if (size % 0.5 > 0) factors.push(root.sqrt());
    }
    const power = size === 0 ? one : factors.reduce((product, factor) => product.mul(factor));
    return y < 0 ? one.div(power) : power;
  };
}

function widePower(x: Value, y: Value): Value {
  return signedPower(x, y, exp(log(x.abs()).mul(y)));
}

/** x^y for any two elements, as that of `x`. Integers wrap, and are rounded toward zero. It uses 64-bit values. */
export function anyPower(x: Value, y: Value): Value {
  if (isFloat(x)) return (x.element === "f32" ? floatPower : widePower)(x, y.to(x.element));
  const whole = y.to("i64");
  const exact = whole.ge(0).or(x.abs().eq(1)).select(integerPower(x, whole), 0);
  if (!isFloat(y)) return exact;
  // A root that is a whole number must not fall just short of it.
  const real = widePower(x.to("f64"), y.to("f64")).mul(1 + POWER_ERROR);
  return y.floor().eq(y).select(exact, real.to(x.element));
}
