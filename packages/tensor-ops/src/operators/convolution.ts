import { elementCount } from "@kernlet/tensor-types";
import { overlapAdd } from "../kernels/overlap-add.ts";
import { slidesOf, type WindowOptions } from "../layout/geometry.ts";
import { copyStrided } from "../layout/map.ts";
import { invalidShape, requireRank, requireShape, requireSizes } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { applyLinear } from "../quantization/linear.ts";
import type { ActivationOptions } from "../quantization/real.ts";
import { convolve, convolveDepthwise } from "../schedules/dispatch.ts";
import { minus, pin, plus, times } from "../sizes/arithmetic.ts";
import type { Sizes } from "../sizes/shapes.ts";
import { countOf, pinned, showShape } from "../sizes/shapes.ts";
import type { FixedOperand } from "../trace/operand.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { transpose } from "./permuting.ts";

/** The options of a convolution. */
export interface ConvolutionOptions extends WindowOptions, ActivationOptions {}

function channelMismatch(input: Operand, filter: Operand): Error {
  return invalidShape(`the channels of input ${showShape(input.shape)} do not fit filter ${showShape(filter.shape)}`);
}

type Operands = readonly [input: Operand, filter: FixedOperand, bias: Operand | undefined];

/** Checks the ranks, and pins the sizes that weights are packed by. */
function checkOperands(input: Operand, filter: Operand, bias: Operand | undefined, spatialAxes = 2): Operands {
  requireRank("the input", input, spatialAxes + 2);
  requireRank("the filter", filter, spatialAxes + 2);
  pin(input.shape[spatialAxes + 1]);
  return [input, pinned(filter), bias];
}

/** A convolution whose filter has its outputs along its first axis or its last. */
function convolution(
  trace: Trace,
  [input, filter, bias]: Operands,
  outputsLast: boolean,
  options: ConvolutionOptions,
): Operand {
  const channelAxis = outputsLast ? filter.shape.length - 1 : 0;
  const window = filter.shape.toSpliced(channelAxis, 1);
  const groups = pin(input.shape[input.shape.length - 1]) / (window.at(-1) as number);
  // Only with the outputs first does each group's part of the filter lie in one piece.
  if (outputsLast ? groups !== 1 : !Number.isInteger(groups) || filter.shape[0] % groups !== 0) {
    throw channelMismatch(input, filter);
  }
  const slides = slidesOf(input.shape.slice(1, -1), window.slice(0, -1), options);
  const sums = (input: Operand, zeroPoint: number, bias?: Operand): Operand =>
    convolve(trace, { input, filter, outputsLast, zeroPoint, bias, slides });
  const linear = { input, weights: filter, bias, channelAxis, depth: countOf(window), independentAxes: 1, sums };
  return applyLinear(trace, { ...linear, takesBytes: !outputsLast }, options);
}

/** The transpose of a convolution, with a filter that has its outputs along `channelAxis` and its channels last. */
function transposedConvolution(
  trace: Trace,
  [input, filter, bias]: Operands,
  channelAxis: number,
  shape: Sizes | undefined,
  options: ConvolutionOptions,
): Operand {
  const outputs = filter.shape[channelAxis];
  const channels = filter.shape.at(-1) as number;
  const tapAxes = [...filter.shape.keys()].toSpliced(channelAxis, 1).slice(0, -1);
  const taps = tapAxes.map((axis) => filter.shape[axis]);
  if (channels !== input.shape.at(-1)) throw channelMismatch(input, filter);
  if (shape) requireSizes("the shape", shape, input.shape.length, 0);
  const sizes =
    shape?.slice(1, -1) ??
    slidesOf(input.shape.slice(1, -1), taps, options).map(({ input, taps, stride, dilation }) =>
      options.padding === "same"
        ? times(input, stride)
        : plus(times(minus(input, 1), stride), (taps - 1) * dilation + 1),
    );
  const slides = slidesOf(sizes, taps, options);
  if (shape && shape.at(-1) !== outputs) {
    throw invalidShape(`the shape ${showShape(shape)} must end in the filter's ${outputs} outputs`);
  }
  requireShape("the input", input, [shape?.[0] ?? input.shape[0], ...slides.map(({ output }) => output), channels]);

  const sums = (image: Operand, zeroPoint: number, bias?: Operand): Operand => {
    const [byTap] = transpose.on(trace, filter, [...tapAxes, channelAxis, -1]);
    const positions = image.shape.slice(0, -1);
    const pixels = reshaped(image, [countOf(positions), channels]);
    const matrix = reshaped(byTap, [elementCount(taps) * outputs, channels]);
    const patches = convolve(trace, { input: pixels, filter: matrix, zeroPoint, slides: [] });
    return overlapAdd(trace, reshaped(patches, [...positions, ...taps, outputs]), slides, bias);
  };
  const depth = elementCount(taps) * channels;
  return applyLinear(trace, { input, weights: filter, bias, channelAxis, depth, independentAxes: 1, sums }, options);
}

/**
 * Convolves `[batches, height, width, channels]` with a filter of `[outputs, height, width, channels]`.
 * A filter with a fraction of the input's channels makes it a grouped convolution.
 */
export const conv2d = defineOpenOperator(
  "conv2d",
  ["input", "filter", "bias?"],
  (trace, [input, filter, bias], options: ConvolutionOptions) => {
    return convolution(trace, checkOperands(input, filter, bias), false, options);
  },
  { options: ["padding", "strides", "dilations", "activation"] },
);

/** Convolves `[batches, depth, height, width, channels]` with a filter of `[depth, height, width, channels, outputs]`. */
export const conv3d = defineOpenOperator(
  "conv3d",
  ["input", "filter", "bias?"],
  (trace, [input, filter, bias], options: ConvolutionOptions) => {
    return convolution(trace, checkOperands(input, filter, bias, 3), true, options);
  },
  { options: ["padding", "strides", "dilations", "activation"] },
);

/** Convolves each channel by itself, with a filter of `[1, height, width, channels * multiplier]`. */
export const depthwiseConv2d = defineOpenOperator(
  "depthwiseConv2d",
  ["input", "filter", "bias?"],
  (trace, operands, options: ConvolutionOptions) => {
    const [input, filter, bias] = checkOperands(...operands);
    const [one, height, width, channels] = filter.shape;
    const multiplier = channels / pin(input.shape[3]);
    if (one !== 1 || !Number.isInteger(multiplier)) throw channelMismatch(input, filter);
    const slides = slidesOf(input.shape.slice(1, 3), [height, width], options);
    const sums = (image: Operand, zeroPoint: number, bias?: Operand): Operand => {
      const repeated = multiplier === 1 ? image : copyStrided(trace, image, [countOf(image.shape), multiplier], [1, 0]);
      return convolveDepthwise(trace, {
        input: reshaped(repeated, image.shape.with(3, channels)),
        filter,
        zeroPoint,
        bias,
        slides,
      });
    };
    // Vectors multiply a widened input sooner, which takes twice the memory. Scalar code gains nothing by one.
    const takesBytes = trace.target.lanes === 1;
    const linear = { input, weights: filter, bias, channelAxis: 3, depth: height * width, independentAxes: 1, sums };
    return applyLinear(trace, { ...linear, takesBytes }, options);
  },
  { options: ["padding", "strides", "dilations", "activation"] },
);

/**
 * The transpose of {@link conv2d}, with a filter of `[outputs, height, width, channels]`.
 * Without a `shape`, the result is `stride` times the input's size, plus the window's overhang if the padding is `"valid"`.
 */
export const transposeConv2d = defineOpenOperator(
  "transposeConv2d",
  ["input", "filter", "bias?", "shape:sizes?"],
  (trace, [input, filter, bias, shape], options: ConvolutionOptions) => {
    return transposedConvolution(trace, checkOperands(input, filter, bias), 0, shape, options);
  },
  { options: ["padding", "strides", "dilations", "activation"] },
);

/** The transpose of {@link conv3d}, with a filter of `[depth, height, width, outputs, channels]`, sized as in {@link transposeConv2d}. */
export const transposeConv3d = defineOpenOperator(
  "transposeConv3d",
  ["input", "filter", "bias?", "shape:sizes?"],
  (trace, [input, filter, bias, shape], options: ConvolutionOptions) => {
    return transposedConvolution(trace, checkOperands(input, filter, bias, 3), 3, shape, options);
  },
  { options: ["padding", "strides", "dilations", "activation"] },
);
