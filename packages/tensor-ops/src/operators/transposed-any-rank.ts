import { elementCount } from "@kernlet/tensor-types";
import {
  type ConvolutionOptions,
  channelMismatch,
  checkClaims,
  checkOperands,
  type FilterClaims,
  type Operands,
} from "../kernels/convolve.ts";
import { overlapAdd } from "../kernels/overlap-add.ts";
import { type ChannelOptions, withChannelsLast } from "../layout/channels.ts";
import type { Move } from "../layout/copy-region.ts";
import { slidesOf } from "../layout/geometry.ts";
import type { Edges } from "../layout/pad.ts";
import { rearrange } from "../layout/rearrange.ts";
import { invalidArgument, invalidShape, requireIntegers, requireRank } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { applyLinear } from "../quantization/linear.ts";
import { atLeast, greater, isFixed, minus, pin, plus, quotient, times, usualOf } from "../sizes/arithmetic.ts";
import { pinned, type Sizes } from "../sizes/shapes.ts";
import type { Slide } from "../trace/backend.ts";
import type { FixedOperand, Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { convolution } from "./convolution.ts";
import { spread, spreadSize } from "./spreading.ts";

/** The options of {@link transposeConvolution}. */
export interface TransposeConvolutionOptions extends ConvolutionOptions, ChannelOptions, FilterClaims {
  /** Positions to add at the end of each spatial axis, fewer than its stride or its dilation. 0 by default. */
  readonly outputPadding?: readonly number[];
  /** The result's spatial sizes. The edges to cut off then follow, with an odd one at the end only for `"same"`. */
  readonly size?: readonly number[];
}

/** The filter with the elements that `moves` name. Constants are moved only as the model loads. */
function moved(trace: Trace, filter: FixedOperand, shape: number[], moves: Move[], from = 0): FixedOperand {
  const result = rearrange(trace, filter, { dtype: filter.dtype, shape }, [{ moves, from, to: 0 }]);
  return { ...pinned(result), quantization: filter.quantization };
}

/** `[channels, outputs of a group, ...taps]` as `[outputs, ...taps, channels of a group]`. */
function withOutputsFirst(trace: Trace, filter: FixedOperand, groups: number): FixedOperand {
  const [all, outputs, ...taps] = filter.shape;
  const [channels, each] = [all / groups, outputs * elementCount(taps)];
  if (!Number.isInteger(channels) || groups < 1) throw invalidShape(`${all} channels do not make ${groups} groups`);
  const result = moved(
    trace,
    filter,
    [groups * outputs, ...taps, channels],
    [
      [groups, channels * each, channels * each],
      [each, 1, channels],
      [channels, each, 1],
    ],
  );
  const { quantization } = filter;
  if (quantization?.axis === undefined) return result;
  const isByOutput = quantization.axis === 1 ? groups === 1 : quantization.axis === 0 && channels * outputs === 1;
  if (!isByOutput) throw invalidArgument("the filter needs one scale, or one for each output");
  return { ...result, quantization: { ...quantization, axis: 0 } };
}

/** The slides of the convolution that is transposed: their input is this one's result. */
function slidesBack(spatial: Sizes, taps: readonly number[], options: TransposeConvolutionOptions): Slide[] {
  const { padding, size, outputPadding = taps.map(() => 0) } = options;
  requireIntegers("outputPadding", outputPadding, taps.length, 0);
  if (size) requireIntegers("the size", size, taps.length, 0);
  const isSame = padding === "same" || padding === "sameLower";
  // The window does not slide over the input, so it must not bound an open length. Any sizes will check the options.
  return slidesOf(taps, taps, options).map((checked, axis) => {
    const step = { ...checked, input: spatial[axis] };
    if (outputPadding[axis] >= Math.max(step.stride, step.dilation)) {
      throw invalidArgument(`outputPadding [${outputPadding}] must be less than the strides or the dilations`);
    }
    const whole = plus(spreadSize(step, {}), outputPadding[axis]);
    const [before, after] = typeof padding === "object" ? padding[axis] : [0, 0];
    const input = size?.[axis] ?? (isSame ? times(step.input, step.stride) : minus(whole, before + after));
    if (!atLeast(input, 0)) throw invalidShape(`the padding is larger than the result along axis ${axis + 1}`);
    const cut = greater(0, minus(whole, input));
    const start = size || isSame ? quotient(plus(cut, padding === "same" ? 0 : 1), 2) : before;
    return { ...step, input, output: step.input, before: start, after: minus(cut, start) };
  });
}

/** The padding with which a flipped filter gives the same result, if there is one and it adds little work. */
function flippedPadding(slides: readonly Slide[]): Edges<number>[] | undefined {
  const edges = slides.map(({ input, output, taps, dilation, before }) => [
    minus((taps - 1) * dilation, before),
    minus(plus(input, before), output),
  ]);
  const growth = elementCount(slides.map(({ input, output }) => usualOf(input) / usualOf(output)));
  const fits = slides.every(({ stride }) => stride === 1) && edges.flat().every((edge) => isFixed(edge) && edge >= 0);
  return fits && growth <= 2 ? edges.map(([before, after]) => [pin(before), pin(after)]) : undefined;
}

function transposeImage(trace: Trace, operands: Operands, options: TransposeConvolutionOptions): Operand {
  const [input, filter, bias] = operands;
  const [outputs, window, channels] = [
    filter.shape[0],
    filter.shape.slice(1, -1),
    filter.shape[filter.shape.length - 1],
  ];
  const taps = elementCount(window);
  const slides = slidesBack(input.shape.slice(1, -1), window, options);
  const padding = flippedPadding(slides);
  if (padding) {
    const moves: Move[] = [
      [outputs, taps * channels, taps * channels],
      [taps, -channels, channels],
      [channels, 1, 1],
    ];
    const flipped = moved(trace, filter, [...filter.shape], moves, (taps - 1) * channels);
    const { dilations, activation, output } = options;
    return convolution.on(trace, input, flipped, bias, { padding, dilations, activation, output })[0];
  }
  if (channels > 1 || outputs !== input.shape.at(-1) || filter.dtype !== "float32") {
    return spread(trace, operands, 0, slides, options);
  }
  // With each channel by itself there is no matrix product, so the patches need not be written out.
  const weights = moved(
    trace,
    filter,
    [...window, outputs],
    [
      [taps, 1, outputs],
      [outputs, taps, 1],
    ],
  );
  const sums = (image: Operand, _: number, bias?: Operand): Operand => overlapAdd(trace, image, slides, bias, weights);
  return applyLinear(
    trace,
    { input, weights: filter, bias, channelAxis: 0, depth: taps, independentAxes: 1, sums },
    options,
  );
}

/**
 * The transpose of a convolution of `[batches, ...spatial, channels]`, over 1 to 3 spatial axes, with a filter of
 * `[outputs, ...taps, channels of a group]`. With `channelsFirst` that is `[channels, outputs of a group, ...taps]`, in
 * one group unless `groups` says otherwise. Along an axis, the result has `(size - 1) * stride` positions plus the
 * window's span and `outputPadding`, less the edges in `padding`; or `size * stride` if that is `"same"`.
 */
export const transposeConvolution = defineOpenOperator(
  "transposeConvolution",
  ["input", "filter", "bias?"],
  (trace, [input, given, bias], options: TransposeConvolutionOptions) => {
    requireRank("the filter", given, 3, 5);
    const { channelsFirst, groups = 1 } = options;
    const filter = channelsFirst ? withOutputsFirst(trace, pinned(given), groups) : given;
    return withChannelsLast(trace, input, options, (image) => {
      const operands = checkOperands([image, filter, bias], 1, 3);
      if (channelsFirst && image.shape.at(-1) !== given.shape[0]) throw channelMismatch(input, given);
      checkClaims(operands, options);
      return transposeImage(trace, operands, options);
    });
  },
  {
    options: [
      "padding",
      "strides",
      "dilations",
      "outputPadding",
      "size",
      "activation",
      "channelsFirst",
      "groups",
      "window",
    ],
  },
);
