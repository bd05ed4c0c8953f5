// What the transposed convolutions share.
import { elementCount } from "@kernlet/tensor-types";
import type { ConvolutionOptions, Operands } from "../kernels/convolve.ts";
import { overlapAdd } from "../kernels/overlap-add.ts";
import { movedType } from "../layout/moved.ts";
import { permute } from "../layout/permute.ts";
import { applyLinear } from "../quantization/linear.ts";
import { convolve } from "../schedules/dispatch.ts";
import { minus, plus, type Size, times } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import type { Slide } from "../trace/backend.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { transpose } from "./permuting.ts";

/** The size of the result along an axis, before any edges are cut off. */
export function spreadSize({ input, taps, stride, dilation }: Slide, { padding }: ConvolutionOptions): Size {
  return padding === "same" || padding === "sameLower"
    ? times(input, stride)
    : plus(times(minus(input, 1), stride), (taps - 1) * dilation + 1);
}

/**
 * Lays a weighted window over the result for each position of the input.
 * @param channelAxis The filter's axis of outputs. Its channels are last, and there are groups only if this is 0.
 * @param slides Those of the convolution that is transposed: their input is this one's result.
 */
export function spread(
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
