import { elementCount } from "@kernlet/tensor-types";
import {
  type ConvolutionOptions,
  channelMismatch,
  checkOperands,
  groupsOf,
  type Operands,
} from "../kernels/convolve.ts";
import { overlapAdd } from "../kernels/overlap-add.ts";
import { slidesOf } from "../layout/geometry.ts";
import { movedType } from "../layout/moved.ts";
import { permute } from "../layout/permute.ts";
import { invalidArgument, invalidShape, requireIntegers, requireShape, requireSizes } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { applyLinear } from "../quantization/linear.ts";
import { convolve } from "../schedules/dispatch.ts";
import { atLeast, minus, plus, type Size, times } from "../sizes/arithmetic.ts";
import { countOf, type Sizes, showShape } from "../sizes/shapes.ts";
import type { Slide } from "../trace/backend.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { transpose } from "./permuting.ts";

/** The options of {@link transposeConvolution}. */
export interface TransposeConvolutionOptions extends ConvolutionOptions {
  /** Positions to add at the end of each spatial axis, fewer than its stride or its dilation. 0 by default. */
  readonly outputPadding?: readonly number[];
}

const SHAPED_INPUTS = ["input", "filter", "bias?", "shape:sizes?"] as const;
const SHAPED_TRAITS = { options: ["padding", "strides", "dilations", "activation"] } as const;

/** The size of the result along an axis, before any edges are cut off. */
function spreadSize({ input, taps, stride, dilation }: Slide, { padding }: ConvolutionOptions): Size {
  return padding === "same" || padding === "sameLower"
    ? times(input, stride)
    : plus(times(minus(input, 1), stride), (taps - 1) * dilation + 1);
}

/**
 * Lays a weighted window over the result for each position of the input.
 * @param channelAxis The filter's axis of outputs. Its channels are last, and there are groups only if this is 0.
 * @param slides Those of the convolution that is transposed: their input is this one's result.
 */
function spread(
  trace: Trace,
  [input, filter, bias]: Operands,
  channelAxis: number,
  slides: readonly Slide[],
  options: ConvolutionOptions,
): Operand {
  const [outputs, channels] = [filter.shape[channelAxis], filter.shape[filter.shape.length - 1]];
  const tapAxes = [...filter.shape.keys()].toSpliced(channelAxis, 1).slice(0, -1);
  const taps = slides.map((slide) => slide.taps);
  const count = elementCount(taps);
  const sums = (image: Operand, zeroPoint: number, bias?: Operand): Operand => {
    const [positions, [width]] = [image.shape.slice(0, -1), image.shape.slice(-1)];
    const pixels = reshaped(image, [countOf(positions), width]);
    // A group's rows must stay together, so with groups it is the products that are put in the order of the taps.
    const isGrouped = width !== channels;
    const rows = isGrouped ? filter : transpose.on(trace, filter, [...tapAxes, channelAxis, -1])[0];
    const matrix = { ...rows, ...movedType(rows, [count * outputs, channels]) };
    const products = convolve(trace, { input: pixels, filter: matrix, zeroPoint, slides: [] });
    const patches = isGrouped
      ? permute(trace, reshaped(products, [pixels.shape[0], outputs, count]), [0, 2, 1])
      : products;
    return overlapAdd(trace, reshaped(patches, [...positions, ...taps, outputs]), slides, bias);
  };
  const depth = count * channels;
  return applyLinear(trace, { input, weights: filter, bias, channelAxis, depth, independentAxes: 1, sums }, options);
}

/**
 * The transpose of a convolution of `[batches, ...spatial, channels]`, over 1 to 3 spatial axes, with a filter of
 * `[outputs, ...taps, channels of a group]`. Along an axis, the result has `(size - 1) * stride` positions plus the
 * window's span, less the edges in `padding`; or `size * stride` if that is `"same"`. Then comes `outputPadding`.
 */
export const transposeConvolution = defineOpenOperator(
  "transposeConvolution",
  ["input", "filter", "bias?"],
  (trace, inputs, options: TransposeConvolutionOptions) => {
    const operands = checkOperands(inputs, 1, 3);
    groupsOf(operands);
    const [spatial, taps] = [operands[0].shape.slice(1, -1), operands[1].shape.slice(1, -1)];
    const { padding, outputPadding = taps.map(() => 0) } = options;
    requireIntegers("outputPadding", outputPadding, taps.length, 0);
    const steps = slidesOf(spatial, taps, options);
    if (steps.some(({ stride, dilation }, axis) => outputPadding[axis] >= Math.max(stride, dilation))) {
      throw invalidArgument(`outputPadding [${outputPadding}] must be less than the strides or the dilations`);
    }
    const sizes = steps.map((step, axis) => {
      const [before, after] = typeof padding === "object" ? padding[axis] : [0, 0];
      return minus(spreadSize(step, options), before + after);
    });
    const slides = slidesOf(sizes, taps, options).map((slide, axis) => {
      const size = plus(slide.input, outputPadding[axis]);
      if (!atLeast(size, 0)) throw invalidShape(`the padding is larger than the result along axis ${axis + 1}`);
      return { ...slide, input: size, output: spatial[axis] };
    });
    return spread(trace, operands, 0, slides, options);
  },
  { options: ["padding", "strides", "dilations", "outputPadding", "activation"] },
);

/** A transposed convolution in one group, whose size may be given as a whole `shape` in place of an output padding. */
function spreadToShape(
  trace: Trace,
  operands: Operands,
  channelAxis: number,
  shape: Sizes | undefined,
  options: ConvolutionOptions,
): Operand {
  const [input, filter] = operands;
  const [outputs, channels] = [filter.shape[channelAxis], filter.shape[filter.shape.length - 1]];
  const taps = filter.shape.toSpliced(channelAxis, 1).slice(0, -1);
  if (channels !== input.shape.at(-1)) throw channelMismatch(input, filter);
  if (shape) requireSizes("the shape", shape, input.shape.length, 0);
  const sizes =
    shape?.slice(1, -1) ?? slidesOf(input.shape.slice(1, -1), taps, options).map((step) => spreadSize(step, options));
  const slides = slidesOf(sizes, taps, options);
  if (shape && shape.at(-1) !== outputs) {
    throw invalidShape(`the shape ${showShape(shape)} must end in the filter's ${outputs} outputs`);
  }
  requireShape("the input", input, [shape?.[0] ?? input.shape[0], ...slides.map(({ output }) => output), channels]);
  return spread(trace, operands, channelAxis, slides, options);
}

/**
 * {@link transposeConvolution} in one group, with a filter of `[outputs, height, width, channels]`.
 * Without a `shape`, the result is `stride` times the input's size, plus the window's overhang if the padding is `"valid"`.
 */
export const transposeConv2d = defineOpenOperator(
  "transposeConv2d",
  SHAPED_INPUTS,
  (trace, inputs, options: ConvolutionOptions) => spreadToShape(trace, checkOperands(inputs, 2), 0, inputs[3], options),
  SHAPED_TRAITS,
);

/** {@link transposeConv2d} over three axes, with a filter of `[depth, height, width, outputs, channels]`. */
export const transposeConv3d = defineOpenOperator(
  "transposeConv3d",
  SHAPED_INPUTS,
  (trace, inputs, options: ConvolutionOptions) => spreadToShape(trace, checkOperands(inputs, 3), 3, inputs[3], options),
  SHAPED_TRAITS,
);
