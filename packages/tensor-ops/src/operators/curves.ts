import { constant, type Value } from "@kernlet/kerngen";
import * as elementary from "../formulas/elementary.ts";
import * as errorFunction from "../formulas/error-function.ts";
import { hasSignBit } from "../formulas/powers.ts";
import { angleOf, sine } from "../formulas/trigonometry.ts";
import { FLOATS, unary } from "../operator/families.ts";

/** An odd function, from its half for 0 and more. */
function mirrored(x: Value, half: (size: Value) => Value): Value {
  const result = half(x.abs());
  return hasSignBit(x).select(result.neg(), result);
}

/** `sqrt(1 - x²)`, accurate near 1 too. */
function otherLeg(x: Value): Value {
  return x.add(1).mul(x.neg().add(1)).sqrt();
}

/** `e^x / 2`, which is finite a little further than `e^x`. */
function halfExp(x: Value): Value {
  const root = elementary.exp(x.mul(0.5));
  return root.mul(0.5).mul(root);
}

/** `log(1 + rest)`, where `1 + rest` nears `2x` as `x` grows, and `rest` may overflow long before that. */
function areaOf(x: Value, rest: Value): Value {
  const isLarge = x.gt(2 ** 60);
  return elementary.log1p(isLarge.select(x, rest)).add(isLarge.to(x.element).mul(Math.LN2));
}

/** `1 / x`. */
export const reciprocal = unary("reciprocal", FLOATS, (x) => constant(x.element, 1).div(x));

/** The error function. */
export const erf = unary("erf", FLOATS, errorFunction.erf);

/** `e^x - 1`, accurate near 0 too. */
export const expm1 = unary("expm1", FLOATS, elementary.expm1);

/** `log(1 + x)`, accurate near 0 too. */
export const log1p = unary("log1p", FLOATS, elementary.log1p);

/** `log(1 + e^x)`. */
export const softplus = unary("softplus", FLOATS, (x) =>
  elementary.log1p(elementary.expOfNegative(x.abs().neg())).add(x.max(0)),
);

/** The tangent of an angle in radians. */
export const tan = unary("tan", FLOATS, (x) => sine(x, 0).div(sine(x, 0.25)), { wide: true });

/** The inverse of the sine, from -π/2 to π/2. */
export const asin = unary("asin", FLOATS, (x) => angleOf(x, otherLeg(x)));

/** The inverse of the cosine, from 0 to π. */
export const acos = unary("acos", FLOATS, (x) => angleOf(otherLeg(x), x));

/** The hyperbolic sine. */
export const sinh = unary("sinh", FLOATS, (x) =>
  mirrored(x, (size) => halfExp(size).mul(elementary.expm1OfNegative(size.mul(-2)).abs())),
);

/** The hyperbolic cosine. */
export const cosh = unary("cosh", FLOATS, (x) => {
  const half = halfExp(x.abs());
  return half.add(constant(x.element, 0.25).div(half));
});

/** The inverse of the hyperbolic sine. */
export const asinh = unary("asinh", FLOATS, (x) =>
  mirrored(x, (size) => {
    const square = size.mul(size);
    return areaOf(size, size.add(square.div(square.add(1).sqrt().add(1))));
  }),
);

/** The inverse of the hyperbolic cosine, 0 or more. */
export const acosh = unary("acosh", FLOATS, (x) => areaOf(x, x.sub(1).sqrt().mulAdd(x.add(1).sqrt(), x.sub(1))));

/** The inverse of the hyperbolic tangent. */
export const atanh = unary("atanh", FLOATS, (x) =>
  mirrored(x, (size) => elementary.log1p(size.add(size).div(size.neg().add(1))).mul(0.5)),
);
