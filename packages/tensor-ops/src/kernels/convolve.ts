import { elementCount, stridesOf } from "@kernlet/tensor-types";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { arithmeticFor } from "./matmul/arithmetic.ts";
import { multiply } from "./matmul/product.ts";
import { type Edges, padWith } from "./pad.ts";
import type { Slide } from "./window/geometry.ts";

/** A convolution over any number of spatial axes, or none. */
export interface Convolution {
  /** `[batches, ...spatial, channels]`. */
  readonly input: Operand;
  /** `[output channels, ...taps, channels of a group]`, or with `outputsLast`, `[...taps, channels, output channels]`. */
  readonly filter: Operand;
  readonly outputsLast?: boolean;
  readonly zeroPoint: number;
  readonly bias?: Operand;
  readonly slides: readonly Slide[];
}

/** The zeros to add to a depth so that the product's arithmetic can take it in whole groups. */
export function depthEdges(trace: Trace, left: Operand, depth: number): Edges {
  const { group } = arithmeticFor(trace.target, left);
  return [0, Math.ceil(depth / group) * group - depth];
}

/** Convolves as a matrix product that reads each window straight from the padded input. */
export function convolve(trace: Trace, { input, filter, outputsLast, zeroPoint, bias, slides }: Convolution): Operand {
  const [outputs, channels] = outputsLast
    ? filter.shape.slice(-2).reverse()
    : [filter.shape[0], filter.shape.at(-1) as number];
  const groups = channels === 0 ? 1 : (input.shape.at(-1) as number) / channels;
  const grouped = reshaped(input, [...input.shape.slice(0, -1), groups, channels]);
  const edges = slides.map(({ before, after }): Edges => [before, after]);
  const left = padWith(trace, grouped, [[0, 0], ...edges, [0, 0], depthEdges(trace, input, channels)], 0);
  const strides = stridesOf(left.shape);
  const paddedChannels = left.shape.at(-1) as number;
  const columns = outputs / groups;
  const taps = elementCount(slides.map((slide) => slide.taps));
  return multiply(trace, {
    left,
    rows: [
      { size: input.shape[0], stride: strides[0] },
      ...slides.map(({ output, stride }, axis) => ({ size: output, stride: stride * strides[axis + 1] })),
    ],
    depth: [
      ...slides.map(({ taps, dilation }, axis) => ({ size: taps, stride: dilation * strides[axis + 1] })),
      { size: paddedChannels, stride: 1 },
    ],
    right: { operand: filter, zeroPoint, count: groups, taps, channels, columns, transposed: !outputsLast },
    bias,
    batches: [{ size: groups, left: paddedChannels, right: 1, row: 0, column: columns }],
    shape: [input.shape[0], ...slides.map(({ output }) => output), outputs],
  });
}
