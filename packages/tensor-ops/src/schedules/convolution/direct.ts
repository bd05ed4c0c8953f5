import { elementCount, stridesOf } from "@kernlet/tensor-types";
import type { Slide } from "../../layout/geometry.ts";
import { type Edges, padWith } from "../../layout/pad.ts";
import { type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { arithmeticFor } from "../matmul/arithmetic.ts";
import { multiply } from "../matmul/product.ts";

/** A convolution over any number of spatial axes, or none. */
export interface Convolution {
  /** `[batches, ...spatial, channels]`. */
  readonly input: Operand;
  /** `[output channels, ...taps, channels of a group]`, or with `outputsLast`, `[...taps, channels, output channels]`. */
  readonly filter: Operand;
  readonly outputsLast?: boolean;
  /** To be taken from the filter. */
  readonly zeroPoint: number;
  readonly bias?: Operand;
  readonly slides: readonly Slide[];
}

/** The zeros to add to a depth so that the product's arithmetic can take it in whole groups. */
export function depthEdges(trace: Trace, left: Operand, depth: number): Edges {
  const { group } = arithmeticFor(trace.target, left);
  return [0, Math.ceil(depth / group) * group - depth];
}

/** Convolves as a matrix product that reads each window straight from the input, once that is padded with `filler`. */
export function convolveDirect(trace: Trace, convolution: Convolution, filler = 0): Operand {
  const { input, filter, outputsLast, zeroPoint, bias, slides } = convolution;
  const [outputs, channels] = outputsLast
    ? filter.shape.slice(-2).reverse()
    : [filter.shape[0], filter.shape.at(-1) as number];
  const groups = channels === 0 ? 1 : (input.shape.at(-1) as number) / channels;
  const { group } = arithmeticFor(trace.target, input);
  const edges = slides.map(({ before, after }): Edges => [before, after]);

  // A window's last axis and the channels are one run in memory. Rounding that run up to whole groups wastes less than
  // rounding up each pixel, but works only if every run starts on a group.
  const x = slides.at(-1);
  const joins = x && channels % group !== 0 && groups === 1 && x.dilation === 1 && (x.stride * channels) % group === 0;
  if (joins)
    edges[edges.length - 1] = [x.before, x.after + group + depthEdges(trace, input, x.before + x.input + x.after)[1]];
  const run = joins ? x.taps * channels : channels;
  const spare = depthEdges(trace, input, run);
  const grouped = reshaped(input, [...input.shape.slice(0, -1), groups, channels]);
  const left = padWith(trace, grouped, [[0, 0], ...edges, [0, 0], joins ? [0, 0] : spare], filler);

  const strides = stridesOf(left.shape);
  const taps = slides
    .slice(0, joins ? -1 : undefined)
    .map(({ taps, dilation }, axis) => ({ size: taps, stride: dilation * strides[axis + 1] }));
  const columns = outputs / groups;
  return multiply(trace, {
    left,
    rows: [
      { size: input.shape[0], stride: strides[0] },
      ...slides.map(({ output, stride }, axis) => ({ size: output, stride: stride * strides[axis + 1] })),
    ],
    depth: [...taps, { size: run + spare[1], stride: 1 }],
    right: {
      operand: filter,
      zeroPoint,
      count: groups,
      taps: elementCount(taps.map(({ size }) => size)),
      channels: run,
      columns,
      transposed: !outputsLast,
    },
    bias,
    batches: groups === 1 ? [] : [{ size: groups, left: run + spare[1], right: 1, row: 0, column: columns }],
    shape: [input.shape[0], ...slides.map(({ output }) => output), outputs],
  });
}
