// A GPU's compiler reorders float arithmetic, so the formulas here get their extra precision from integers.
import type { Value } from "@kernlet/kerngen";

export const FRACTION_BITS = 23;
export const BIAS = 127;
const INFINITY_BITS = 0x7f800000;

/** The magnitude of a finite float32 as `mantissa * 2^(exponent - BIAS - FRACTION_BITS)`, both i32. */
export function decompose(x: Value): { mantissa: Value; exponent: Value } {
  const bits = x.bitcast("i32").and(0x7fffffff);
  const exponent = bits.shr(FRACTION_BITS).max(1);
  return { mantissa: bits.sub(exponent.sub(1).shl(FRACTION_BITS)), exponent };
}

export function isFiniteFloat(x: Value): Value {
  return x.bitcast("i32").and(INFINITY_BITS).ne(INFINITY_BITS);
}

/** `x * 2^exponent`. Two factors reach the infinite and subnormal results that one exponent field cannot. */
export function scaled(x: Value, exponent: Value): Value {
  const half = exponent.shr(1);
  return [half, exponent.sub(half)].reduce(
    (product, n) => product.mul(n.add(BIAS).shl(FRACTION_BITS).bitcast("f32")),
    x,
  );
}

export function negatedIf(condition: Value, x: Value): Value {
  return condition.select(x.neg(), x);
}
