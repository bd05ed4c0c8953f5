import { constant } from "@kernlet/kerngen";
import { map } from "../kernels/map.ts";
import { expOfNegative } from "../kernels/math.ts";
import { mapReal, resultType, toReal } from "../kernels/real.ts";
import { floatMax, floatSum, reduce } from "../kernels/reduce.ts";
import { requireRank, requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { REALS } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";

/** The options of {@link softmax}. */
export interface SoftmaxOptions extends OutputOptions {
  /** Multiplies the input first. 1 by default. */
  readonly beta?: number;
}

/** `e^x` along the last axis, scaled to add up to 1. */
export const softmax = defineOperator("softmax", ["input"], (trace, [input], options: SoftmaxOptions) => {
  requireType("the input", input, ...REALS);
  requireRank("the input", input, 1, Infinity);
  const { beta = 1 } = options;
  const last = [input.shape.length - 1];
  const real = toReal(trace, input);
  const logits = beta === 1 ? real : map(trace, [real], real, (x) => x.mul(beta));
  const largest = reduce(trace, logits, last, floatMax());
  const powers = map(trace, [logits, largest], real, (x, top) => expOfNegative(x.sub(top)));
  const factors = map(trace, [reduce(trace, powers, last, floatSum())], real, (sum) => constant("f32", 1).div(sum));
  return mapReal(trace, [powers, factors], resultType(input, options), (power, factor) => power.mul(factor));
});
