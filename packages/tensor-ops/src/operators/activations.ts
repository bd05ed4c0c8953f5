import { expm1OfNegative, tanh as tanhFormula } from "../formulas/elementary.ts";
import * as math from "../formulas/math.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { binary, elementwise, FLOATS, REALS, unary } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { fixedSigmoid } from "../quantization/fixed-point-curves.ts";
import { clamp } from "../quantization/real.ts";

/** `max(x, 0)`. */
export const relu = unary("relu", FLOATS, (x) => clamp(x, 0, Infinity), { tiesUp: true });

/** `x` limited to [0, 6]. */
export const relu6 = unary("relu6", REALS, (x) => clamp(x, 0, 6), { tiesUp: true });

/** The options of {@link clip}. */
export interface ClipOptions extends OutputOptions {
  /** No limit by default. */
  readonly min?: number;
  /** No limit by default. */
  readonly max?: number;
}

/** `x` limited to [min, max]. */
export const clip = unary("clip", FLOATS, (x, { min = -Infinity, max = Infinity }: ClipOptions) => clamp(x, min, max), {
  options: ["min", "max"],
  tiesUp: true,
});

/** The options of {@link leakyRelu}. */
export interface LeakyReluOptions extends OutputOptions {
  /** The slope below 0. 0.2 by default. */
  readonly alpha?: number;
}

/** `x` where it is above 0, and else `x * alpha`. */
export const leakyRelu = unary(
  "leakyRelu",
  FLOATS,
  (x, { alpha = 0.2 }: LeakyReluOptions) => x.gt(0).select(x, x.mul(alpha)),
  { options: ["alpha"], tiesUp: true },
);

/** `x` where it is 0 or more, and else `e^x - 1`. */
export const elu = unary("elu", FLOATS, (x) => x.lt(0).select(expm1OfNegative(x), x));

/** `a` where it is 0 or more, and else `a * b`. */
export const prelu = binary("prelu", FLOATS, (x, slope) => x.lt(0).select(x.mul(slope), x));

/** `x * relu6(x + 3) / 6`. */
export const hardSwish = unary("hardSwish", FLOATS, (x) => x.mul(clamp(x.mulAdd(1 / 6, 0.5), 0, 1)));

/** `1 / (1 + e^-x)`. */
export const sigmoid = defineOpenOperator(
  "sigmoid",
  ["input"],
  (trace, [input], options: OutputOptions) =>
    fixedSigmoid(trace, input, false, options) ?? elementwise(trace, [input], FLOATS, math.sigmoid, options),
);

/** The hyperbolic tangent. */
export const tanh = defineOpenOperator(
  "tanh",
  ["input"],
  (trace, [input], options: OutputOptions) =>
    fixedSigmoid(trace, input, true, options) ?? elementwise(trace, [input], FLOATS, tanhFormula, options),
);

/** The options of {@link gelu}. */
export interface GeluOptions extends OutputOptions {
  /** Uses the tanh formula in place of the normal distribution. */
  readonly approximate?: boolean;
}

/** The Gaussian error linear unit. */
export const gelu = unary(
  "gelu",
  REALS,
  (x, { approximate }: GeluOptions) => {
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
  },
  { options: ["approximate"] },
);
