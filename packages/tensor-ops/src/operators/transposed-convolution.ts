import { type ConvolutionOptions, channelMismatch, checkOperands, type Operands } from "../kernels/convolve.ts";
import { slidesOf } from "../layout/geometry.ts";
import { invalidShape, requireShape, requireSizes } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { type Sizes, showShape } from "../sizes/shapes.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { spread, spreadSize } from "./spreading.ts";

const SHAPED_INPUTS = ["input", "filter", "bias?", "shape:sizes?"] as const;
const SHAPED_TRAITS = { options: ["padding", "strides", "dilations", "activation"] } as const;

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
 * The transpose of a convolution in one group, with a filter of `[outputs, height, width, channels]`.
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
