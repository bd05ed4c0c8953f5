import { constant } from "@kernlet/kerngen";
import { normalizeAxis } from "@kernlet/tensor-types";
import { expOfNegative, log } from "../formulas/elementary.ts";
import { floatMax, floatSum } from "../formulas/reducers.ts";
import { map } from "../layout/map.ts";
import { requireRank, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { FLOATS, REALS } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { fixedSoftmax } from "../quantization/fixed-point-curves.ts";
import { clamp, mapReal, resultType, toReal } from "../quantization/real.ts";
import { reduce } from "../schedules/dispatch.ts";
import type { Operand } from "../trace/operand.ts";

/** Checks that an input holds vectors of real numbers, and gives their axis, which is the last by default. */
function axisOf(input: Operand, axis = -1, types = REALS): number {
  requireType("the input", input, ...types);
  requireRank("the input", input, 1, Infinity);
  return normalizeAxis(axis, input.shape.length);
}

/** The options of {@link logSoftmax}. */
export interface LogSoftmaxOptions extends OutputOptions {
  /** The last by default. */
  readonly axis?: number;
  /** Takes `axis` and all axes after it as one. */
  readonly flattens?: boolean;
}

function softmaxAxes(input: Operand, { axis, flattens }: LogSoftmaxOptions): number[] {
  const first = axisOf(input, axis, FLOATS);
  return flattens ? [...input.shape.keys()].slice(first) : [first];
}

/** The options of {@link softmax}. */
export interface SoftmaxOptions extends LogSoftmaxOptions {
  /** Multiplies the input first. 1 by default. */
  readonly beta?: number;
}

/** `e^x` along an axis, scaled to add up to 1. */
export const softmax = defineOpenOperator(
  "softmax",
  ["input"],
  (trace, [input], options: SoftmaxOptions) => {
    const { beta = 1 } = options;
    const axes = softmaxAxes(input, options);
    const fixed = axes[0] === input.shape.length - 1 && fixedSoftmax(trace, input, beta, options);
    if (fixed) return fixed;
    const real = toReal(trace, input);
    const logits = beta === 1 ? real : map(trace, [real], real, (x) => x.mul(beta));
    const largest = reduce(trace, logits, axes, floatMax(undefined, real.dtype));
    const powers = map(trace, [logits, largest], real, (x, top) => expOfNegative(x.sub(top)));
    const sums = reduce(trace, powers, axes, floatSum(undefined, real.dtype));
    const factors = map(trace, [sums], real, (sum) => constant(sum.element, 1).div(sum));
    return mapReal(trace, [powers, factors], resultType(input, options), (power, factor) => power.mul(factor));
  },
  { options: ["beta", "axis", "flattens"] },
);

/** The logarithm of {@link softmax}, which stays finite where that is 0. */
export const logSoftmax = defineOpenOperator(
  "logSoftmax",
  ["input"],
  (trace, [input], options: LogSoftmaxOptions) => {
    const axes = softmaxAxes(input, options);
    const real = toReal(trace, input);
    const shifted = map(trace, [real, reduce(trace, real, axes, floatMax(undefined, real.dtype))], real, (x, top) =>
      x.sub(top),
    );
    const offsets = map(trace, [reduce(trace, shifted, axes, floatSum(expOfNegative, real.dtype))], real, log);
    return mapReal(trace, [shifted, offsets], resultType(input, options), (x, offset) => x.sub(offset));
  },
  { options: ["axis", "flattens"] },
);

/** Divides each vector along the last axis by its length, or by 1e-6 if that is more. */
export const l2Normalize = defineOpenOperator("l2Normalize", ["input"], (trace, [input], options: OutputOptions) => {
  const last = [axisOf(input)];
  const real = toReal(trace, input);
  const squares = reduce(
    trace,
    real,
    last,
    floatSum((x) => x.mul(x)),
  );
  const factors = map(trace, [squares], real, (sum) => constant("f32", 1).div(clamp(sum.sqrt(), 1e-6, Infinity)));
  return mapReal(trace, [real, factors], resultType(input, options), (x, factor) => x.mul(factor));
});
