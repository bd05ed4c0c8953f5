import { elementCount, formatShape } from "@kernlet/tensor-types";
import { convolve } from "../kernels/convolve.ts";
import { applyLinear } from "../kernels/linear.ts";
import { copyStrided } from "../kernels/map.ts";
import { overlapAdd } from "../kernels/overlap-add.ts";
import type { ActivationOptions } from "../kernels/real.ts";
import { depthwise } from "../kernels/window/depthwise.ts";
import { slidesOf, type WindowOptions } from "../kernels/window/geometry.ts";
import { invalidShape, requireIntegers, requireRank, requireShape } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import { transpose } from "./permuting.ts";

/** The options of a convolution. */
export interface ConvolutionOptions extends WindowOptions, ActivationOptions {}

function channelMismatch(input: Operand, filter: Operand): Error {
  return invalidShape(
    `the channels of input ${formatShape(input.shape)} do not fit filter ${formatShape(filter.shape)}`,
  );
}

function requireImages(input: Operand, filter: Operand): void {
  requireRank("the input", input, 4);
  requireRank("the filter", filter, 4);
}

/**
 * Convolves `[batches, height, width, channels]` with a filter of `[outputs, height, width, channels]`.
 * A filter with a fraction of the input's channels makes it a grouped convolution.
 */
export const conv2d = defineOperator(
  "conv2d",
  ["input", "filter", "bias?"],
  (trace, [input, filter, bias], options: ConvolutionOptions) => {
    requireImages(input, filter);
    const groups = input.shape[3] / filter.shape[3];
    if (!Number.isInteger(groups) || filter.shape[0] % groups !== 0) throw channelMismatch(input, filter);
    const slides = slidesOf(input.shape.slice(1, 3), filter.shape.slice(1, 3), options);
    const sums = (input: Operand, zeroPoint: number, bias?: Operand): Operand =>
      convolve(trace, { input, filter, zeroPoint, bias, slides });
    const depth = elementCount(filter.shape.slice(1));
    return applyLinear(
      trace,
      { input, weights: filter, bias, channelAxis: 0, depth, independentAxes: 1, sums },
      options,
    );
  },
);

/** Convolves each channel by itself, with a filter of `[1, height, width, channels * multiplier]`. */
export const depthwiseConv2d = defineOperator(
  "depthwiseConv2d",
  ["input", "filter", "bias?"],
  (trace, [input, filter, bias], options: ConvolutionOptions) => {
    requireImages(input, filter);
    const [one, height, width, channels] = filter.shape;
    const multiplier = channels / input.shape[3];
    if (one !== 1 || !Number.isInteger(multiplier)) throw channelMismatch(input, filter);
    const slides = slidesOf(input.shape.slice(1, 3), [height, width], options);
    const sums = (image: Operand, zeroPoint: number, bias?: Operand): Operand => {
      const repeated =
        multiplier === 1 ? image : copyStrided(trace, image, [elementCount(image.shape), multiplier], [1, 0]);
      return depthwise(trace, reshaped(repeated, image.shape.with(3, channels)), { filter, zeroPoint, bias }, slides);
    };
    return applyLinear(
      trace,
      { input, weights: filter, bias, channelAxis: 3, depth: height * width, independentAxes: 1, sums },
      options,
    );
  },
);

/**
 * The transpose of {@link conv2d}, with a filter of `[outputs, height, width, channels]`.
 * Without a `shape`, the result is `stride` times the input's size, plus the window's overhang if the padding is `"valid"`.
 */
export const transposeConv2d = defineOperator(
  "transposeConv2d",
  ["input", "filter", "bias?", "shape:ints?"],
  (trace, [input, filter, bias, shape], options: Omit<ConvolutionOptions, "dilations">) => {
    requireImages(input, filter);
    const [outputs, height, width, channels] = filter.shape;
    if (channels !== input.shape[3]) throw channelMismatch(input, filter);
    const { padding, strides = [1, 1] } = options;
    if (shape) requireIntegers("the shape", shape, 4, 0);
    const sizes =
      shape?.slice(1, 3) ??
      [height, width].map(
        (taps, axis) => input.shape[1 + axis] * strides[axis] + (padding === "same" ? 0 : taps - strides[axis]),
      );
    const slides = slidesOf(sizes, [height, width], { padding, strides });
    if (shape && shape[3] !== outputs)
      throw invalidShape(`the shape ${formatShape(shape)} must end in the filter's ${outputs} outputs`);
    requireShape("the input", input, [shape?.[0] ?? input.shape[0], ...slides.map(({ output }) => output), channels]);

    const sums = (image: Operand, zeroPoint: number, bias?: Operand): Operand => {
      const [byTap] = transpose.on(trace, filter, [1, 2, 0, 3]);
      const pixels = reshaped(image, [elementCount(image.shape.slice(0, 3)), channels]);
      const matrix = reshaped(byTap, [height * width * outputs, channels]);
      const patches = convolve(trace, { input: pixels, filter: matrix, zeroPoint, slides: [] });
      return overlapAdd(trace, reshaped(patches, [...image.shape.slice(0, 3), height, width, outputs]), slides, bias);
    };
    const depth = height * width * channels;
    return applyLinear(
      trace,
      { input, weights: filter, bias, channelAxis: 0, depth, independentAxes: 1, sums },
      options,
    );
  },
);
