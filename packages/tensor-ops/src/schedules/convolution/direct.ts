import { elementCount } from "@kernlet/tensor-types";
import { type Edges, padWith } from "../../layout/pad.ts";
import { isFixed, pin, plus, times } from "../../sizes/arithmetic.ts";
import { denseStrides } from "../../sizes/shapes.ts";
import type { Convolution } from "../../trace/backend.ts";
import { type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { arithmeticFor } from "../matmul/arithmetic.ts";
import { depthEdges, multiply } from "../matmul/product.ts";
import { denseMatrices } from "../matmul/weights.ts";

/** Convolves as a matrix product that reads each window straight from the input, once that is padded with `filler`. */
export function convolveDirect(trace: Trace, convolution: Convolution, filler = 0): Operand {
  const { input, filter, outputsLast, zeroPoint, bias, slides } = convolution;
  const [outputs, channels] = outputsLast
    ? filter.shape.slice(-2).reverse()
    : [filter.shape[0], filter.shape.at(-1) as number];
  const groups = channels === 0 ? 1 : pin(input.shape[input.shape.length - 1]) / channels;
  const { group } = arithmeticFor(trace.target, input);
  const edges = slides.map(({ before, after }): Edges => [before, after]);

  // A window's last axis and the channels are one run in memory. Rounding that run up to whole groups wastes less than
  // rounding up each pixel, but works only if every run starts on a group.
  const x = slides.at(-1);
  const isAligned = x && isFixed(x.input) && x.dilation === 1 && (x.stride * channels) % group === 0;
  const joins = isAligned && channels % group !== 0 && groups === 1;
  if (joins) {
    const [, spare] = depthEdges(trace, input, plus(x.input, plus(x.before, x.after)));
    edges[edges.length - 1] = [x.before, plus(x.after, plus(group, spare))];
  }
  const run = joins ? x.taps * channels : channels;
  const spare = depthEdges(trace, input, run);
  const width = plus(run, spare[1]);
  const grouped = reshaped(input, [...input.shape.slice(0, -1), groups, channels]);
  const left = padWith(trace, grouped, [[0, 0], ...edges, [0, 0], joins ? [0, 0] : spare], filler);

  const strides = denseStrides(left.shape);
  const taps = slides
    .slice(0, joins ? -1 : undefined)
    .map(({ taps, dilation }, axis) => ({ size: taps, stride: times(dilation, strides[axis + 1]) }));
  const columns = outputs / groups;
  return multiply(trace, {
    left,
    rows: [
      { size: input.shape[0], stride: strides[0] },
      ...slides.map(({ output, stride }, axis) => ({ size: output, stride: times(stride, strides[axis + 1]) })),
    ],
    depth: [...taps, { size: width, stride: 1 }],
    right: denseMatrices(
      { operand: filter, zeroPoint, taps: elementCount(taps.map(({ size }) => size)), channels: run, columns },
      groups,
      !outputsLast,
    ),
    bias,
    batches: groups === 1 ? [] : [{ size: groups, left: width, right: 1, row: 0, column: columns }],
    shape: [input.shape[0], ...slides.map(({ output }) => output), outputs],
  });
}
