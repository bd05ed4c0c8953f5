import * as math from "../kernels/math.ts";
import { clamp } from "../kernels/real.ts";
import { binary, REALS, unary } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";

/** `max(x, 0)`. */
export const relu = unary("relu", REALS, (x) => clamp(x, 0, Infinity));

/** `x` limited to [0, 6]. */
export const relu6 = unary("relu6", REALS, (x) => clamp(x, 0, 6));

/** `a` where it is 0 or more, and else `a * b`. */
export const prelu = binary("prelu", REALS, (x, slope) => x.lt(0).select(x.mul(slope), x));

/** `x * relu6(x + 3) / 6`. */
export const hardSwish = unary("hardSwish", REALS, (x) => x.mul(clamp(x.mulAdd(1 / 6, 0.5), 0, 1)));

/** `1 / (1 + e^-x)`. */
export const sigmoid = unary("sigmoid", REALS, math.sigmoid);

/** The hyperbolic tangent. */
export const tanh = unary("tanh", REALS, math.tanh);

/** The options of {@link gelu}. */
export interface GeluOptions extends OutputOptions {
  /** Uses the tanh formula in place of the normal distribution. */
  readonly approximate?: boolean;
}

/** The Gaussian error linear unit. */
export const gelu = unary("gelu", REALS, (x, { approximate }: GeluOptions) => {
  if (!approximate) return x.mul(math.normalCdf(x));
  const factor = 2 * Math.sqrt(2 / Math.PI);
  return x.mul(
    math.sigmoid(
      x
        .mul(x)
        .mulAdd(0.044715 * factor, factor)
        .mul(x),
    ),
  );
});
