import { constant, type Value } from "@kernlet/kerngen";
import { normalizeAxis } from "@kernlet/tensor-types";
import { anyPower, quickPower } from "../formulas/mixed-powers.ts";
import { floatSum } from "../formulas/reducers.ts";
import { sizesAsOperand } from "../kernels/sizes.ts";
import { standardizeRows } from "../kernels/standardize-rows.ts";
import { withChannelsLast } from "../layout/channels.ts";
import { copyStrided, viewed } from "../layout/copy.ts";
import { map } from "../layout/map.ts";
import { asTheyLie, placeOf } from "../layout/order.ts";
import { padWith } from "../layout/pad.ts";
import {
  invalidShape,
  requireIntegers,
  requireRank,
  requireSameType,
  requireShape,
  requireType,
} from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { reduce } from "../schedules/dispatch.ts";
import { isFixed, pin, type Size, times } from "../sizes/arithmetic.ts";
import { countOf, showShape } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import { type Formula, identity } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";

const square: Formula = (x) => x.mul(x);

/** Adds up what `term` makes of the elements that are normalised together. The sums broadcast to the input. */
type Summing = (input: Operand, term?: Formula) => Operand;

function sumOver(trace: Trace, input: Operand, axes: readonly number[], term?: Formula): Operand {
  // Adding up rows first keeps a large image's sum accurate, and gives threads work to share.
  const rows = reduce(trace, input, axes.slice(-1), floatSum(term, input.dtype));
  return axes.length > 1 ? reduce(trace, rows, axes.slice(0, -1), floatSum(undefined, input.dtype)) : rows;
}

/** The sums over all axes from one on. */
function sumFrom(trace: Trace, input: Operand, first: number, term?: Formula): Operand {
  return sumOver(trace, input, [...input.shape.keys()].slice(first), term);
}

/** What every operator that standardizes takes. */
export interface StandardizeOptions {
  /** Added to the variance. 1e-5 by default. */
  readonly epsilon?: number;
}

/** The result, the means, and the reciprocals of the standard deviations. */
function standardize(
  trace: Trace,
  [input, scale, bias]: readonly [Operand, Operand | undefined, Operand | undefined],
  sum: Summing,
  count: Size,
  { epsilon = 1e-5, centres = true }: LayerNormalizeOptions,
): [Operand, Operand, Operand] {
  const terms = [scale, bias].filter((term) => term !== undefined);
  requireType("the input", input, "float32", "float64");
  requireSameType([input, ...terms]);
  const divisor = isFixed(count) ? [] : [sizesAsOperand(trace, "int32", [], [count])];
  const average = (sums: Operand, finish: Formula): Operand =>
    map(trace, [sums, ...divisor], input, (total, by?: Value) =>
      finish(total.div(by?.to(total.element) ?? pin(count))),
    );
  const mean = centres ? average(sum(input), identity) : undefined;
  const centred = mean ? map(trace, [input, mean], input, (x, middle) => x.sub(middle)) : input;
  const factor = average(sum(centred, square), (variance) =>
    constant(variance.element, 1).div(variance.add(epsilon).sqrt()),
  );
  const result = map(trace, [centred, factor, ...terms], input, (x, by, gain?: Value, offset?: Value) =>
    !gain ? x.mul(by) : offset ? x.mul(by).mulAdd(gain, offset) : x.mul(by).mul(gain),
  );
  requireShape("the scaled input", result, input.shape);
  return [result, mean ?? map(trace, [factor], input, (x) => constant(x.element, 0)), factor];
}

/** The options of {@link layerNormalize}. */
export interface LayerNormalizeOptions extends StandardizeOptions {
  /** The first of the axes that are normalised together. The last by default. */
  readonly axis?: number;
  /** If false, the mean counts as 0, so the input is divided by its root mean square. */
  readonly centres?: boolean;
}

/**
 * `(input - mean) / deviation * scale + bias`, with statistics over the last axes.
 * It also gives the means, and the reciprocals of the deviations.
 */
export const layerNormalize = defineOpenOperator(
  "layerNormalize",
  ["input", "scale", "bias?"],
  (trace, inputs, options: LayerNormalizeOptions) => {
    const { shape } = inputs[0];
    const axis = normalizeAxis(options.axis ?? -1, shape.length);
    const sum: Summing = (input, term) => sumFrom(trace, input, axis, term);
    return standardize(trace, inputs, sum, countOf(shape.slice(axis)), options);
  },
  { options: ["axis", "centres", "epsilon"] },
);

/** The options of {@link standardizeLayer}. */
export interface StandardizeLayerOptions extends Omit<LayerNormalizeOptions, "axis"> {
  /** The axes that are normalised together. */
  readonly axes: readonly number[];
  /** Those and all axes after them. */
  readonly flattens?: boolean;
}

/** The first result of {@link layerNormalize}, along any axes. Along the last it is one kernel. */
export const standardizeLayer = defineOpenOperator(
  "standardizeLayer",
  ["input", "scale?", "bias?"],
  (trace, [input, scale, bias], options: StandardizeLayerOptions) => {
    for (const own of [input, scale, bias]) if (own) requireType("each input", own, "float32");
    const [{ shape }, { epsilon = 1e-5, centres = true }] = [input, options];
    const given = options.axes.map((axis) => normalizeAxis(axis, shape.length));
    const axes = [...shape.keys()].filter((axis) => (options.flattens ? axis >= given[0] : given.includes(axis)));
    const count = countOf(axes.map((axis) => shape[axis]));
    const plain = asTheyLie(trace, [input], ([moved], order) => {
      const along = axes.map((axis) => placeOf(axis, order)).sort((a, b) => a - b);
      if (along.length === 1 && along[0] === shape.length - 1 && isFixed(count)) {
        return standardizeRows(trace, moved, epsilon, centres);
      }
      const sum: Summing = (values, term) => sumOver(trace, values, along, term);
      return standardize(trace, [moved, undefined, undefined], sum, count, options)[0];
    });
    const scaled = scale ? map(trace, [plain, scale], input, (x, gain) => x.mul(gain)) : plain;
    const result = bias ? map(trace, [scaled, bias], input, (x, offset) => x.add(offset)) : scaled;
    requireShape("the scaled input", result, shape);
    return result;
  },
  { options: ["axes", "flattens", "centres", "epsilon"] },
);

/** The options of {@link groupNormalize}. */
export interface GroupNormalizeOptions extends StandardizeOptions {
  /** By default, each channel is a group. */
  readonly groups?: number;
}

/**
 * Like {@link layerNormalize}, over each group of neighbouring channels of `[batches, channels, ...spatial]`.
 * The scale and the bias have a value for each channel, or for each group.
 */
export const groupNormalize = defineOpenOperator(
  "groupNormalize",
  ["input", "scale", "bias"],
  (trace, [input, ...terms], options: GroupNormalizeOptions) => {
    requireRank("the input", input, 2, Infinity);
    const [batches, given, ...spatial] = input.shape;
    const channels = pin(given);
    const { groups = channels || 1 } = options;
    requireIntegers("groups", [groups], 1, 1);
    const members = channels / groups;
    if (!Number.isInteger(members))
      throw invalidShape(`${showShape(input.shape)} has no ${groups} equal groups of channels`);
    const column = [channels, ...spatial.map(() => 1)];
    const forMembers = (values: Operand, rows: Size): Operand =>
      members === 1 ? values : copyStrided(trace, values, [times(rows, groups), members], [1, 0]);
    const sum: Summing = (values, term) => {
      const sums = sumFrom(trace, values, 2, term);
      if (members === 1) return sums;
      const totals = sumFrom(trace, reshaped(sums, [batches, groups, members]), 2);
      return reshaped(forMembers(totals, batches), sums.shape);
    };
    const [scale, bias] = terms.map((term) =>
      reshaped(countOf(term.shape) === groups ? forMembers(term, 1) : term, column),
    );
    return standardize(trace, [input, scale, bias], sum, countOf([members, ...spatial]), options)[0];
  },
  { options: ["groups", "epsilon"] },
);

/** {@link groupNormalize} of each channel of `input`, which is `original` under another shape. */
export const normalizeReshaped = defineOpenOperator(
  "normalizeReshaped",
  ["original", "input", "scale", "bias"],
  (trace, [original, input, scale, bias], options: StandardizeOptions) => {
    const [[batches, groups], [ownBatches, channels]] = [input.shape, original.shape];
    const hasWholeChannels = isFixed(groups) && isFixed(channels) && channels > 0 && channels % groups === 0;
    if (!hasWholeChannels || batches !== ownBatches || [scale, bias].some(({ shape }) => countOf(shape) !== groups))
      return groupNormalize.on(trace, input, scale, bias, options)[0];
    return reshaped(groupNormalize.on(trace, original, scale, bias, { ...options, groups })[0], input.shape);
  },
  { options: ["epsilon"] },
);

/** The options of {@link normalizeAcrossChannels}. */
export interface AcrossChannelsOptions {
  /** How many channels each sum has. If that is even, one more lies after the centre than before it. */
  readonly size: number;
  readonly bias: number;
  readonly alpha: number;
  readonly beta: number;
}

/** `x / (bias + alpha * sum)^beta` for `[batches, channels, ...spatial]`, where `sum` adds the squares of nearby channels. */
export const normalizeAcrossChannels = defineOpenOperator(
  "normalizeAcrossChannels",
  ["input"],
  (trace, [given], { size, bias, alpha, beta }: AcrossChannelsOptions) => {
    requireType("the input", given, "float32", "float64");
    requireIntegers("size", [size], 1, 1);
    return withChannelsLast(trace, given, { channelsFirst: true }, (input) => {
      const [pixels, channels] = [countOf(input.shape.slice(0, -1)), pin(input.shape[input.shape.length - 1])];
      const [before, after] = [size - 1, size].map((span) => Math.min(Math.floor(span / 2), channels));
      const source = padWith(
        trace,
        reshaped(input, [pixels, channels]),
        [
          [0, 0],
          [before, after],
        ],
        0,
      );
      const [shape, strides] = [
        [pixels, before + 1 + after, channels],
        [source.shape[1], 1, 1],
      ];
      const windows = viewed(trace, { source, shape, strides, offset: 0 }, input);
      const sums = reshaped(reduce(trace, windows, [1], floatSum(square, input.dtype)), input.shape);
      const quick = quickPower(-beta, true);
      const raise = quick ?? ((x: Value) => trace.formula("pow", anyPower)(x, constant(x.element, -beta)));
      return map(trace, [sums, input], input, (sum, x) => x.mul(raise(sum.mulAdd(alpha, bias))), { wide: !quick });
    });
  },
  { options: ["size", "bias", "alpha", "beta"] },
);
