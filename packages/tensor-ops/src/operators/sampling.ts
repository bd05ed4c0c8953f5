// Images read at places that come from data.
import { constant } from "@kernlet/kerngen";
import { elementCount } from "@kernlet/tensor-types";
import { COMBINERS } from "../formulas/reducers.ts";
import { type ConvolutionOptions, checkClaims, checkOperands, type FilterClaims } from "../kernels/convolve.ts";
import { INTERPOLATIONS, pinnedImage, readTaps, tapsOfPoint } from "../kernels/sample.ts";
import { type ChannelOptions, toChannelsLast, withChannelsLast } from "../layout/channels.ts";
import { slidesOf } from "../layout/geometry.ts";
import { produce } from "../layout/map.ts";
import {
  invalidShape,
  requireChoice,
  requireRank,
  requireSameType,
  requireShape,
  requireSizes,
  requireType,
} from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";
import { pin, times } from "../sizes/arithmetic.ts";
import { countOf, pinAll, pinned } from "../sizes/shapes.ts";
import { coordinatesOf, indexOf, parallelRows } from "../trace/loops.ts";
import { deriveConstant, type FixedOperand, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { convolution } from "./convolution.ts";
import { matmul } from "./matrices.ts";

/** The options of {@link affineGrid}. */
export interface GridOptions {
  /** -1 and 1 are the centres of the outer pixels, not their outer edges. */
  readonly alignCorners?: boolean;
}

/** The options of {@link sampleGrid}. */
export interface SampleGridOptions extends GridOptions, ChannelOptions {
  /** `"linear"` by default. */
  readonly mode?: keyof typeof INTERPOLATIONS;
  /** What lies beyond the image: `"zeros"` by default, its `"edge"` repeated, or itself reflected at -1 and 1. */
  readonly border?: "zeros" | "edge" | "reflect";
}

/** The options of {@link deformedConvolution}. */
export interface DeformedConvolutionOptions
  extends Omit<ConvolutionOptions, "activation">,
    FilterClaims,
    ChannelOptions {
  /** Into how many groups with offsets of their own the channels fall. 1 by default. */
  readonly offsetGroups?: number;
}

/**
 * Reads `[batches, ...spatial, channels]` at each point of a grid of `[batches, ...sizes, axes]`, over 1 to 3 spatial
 * axes. A point's coordinates run from -1 to 1 over the image, and the last axis's comes first.
 */
export const sampleGrid = defineOpenOperator(
  "sampleGrid",
  ["input", "grid"],
  (trace, [input, grid], options: SampleGridOptions) => {
    const { mode = "linear", border = "zeros", alignCorners } = options;
    requireChoice("mode", mode, Object.keys(INTERPOLATIONS));
    requireChoice("border", border, ["zeros", "edge", "reflect"]);
    requireRank("the input", input, 3, 5);
    requireRank("the grid", grid, input.shape.length);
    requireSameType([input, grid]);
    return withChannelsLast(trace, input, options, (image) => {
      const shape = pinnedImage(image);
      const [spatial, [channels], sizes] = [shape.slice(0, -1), shape.slice(-1), grid.shape.slice(1, -1)];
      requireShape("the grid", grid, [image.shape[0], ...sizes, spatial.length]);
      const points = times(image.shape[0], countOf(sizes));
      const { lanes } = trace.target;
      return produce(trace, { dtype: "float32", shape: grid.shape.with(-1, channels) }, [points, channels], {
        name: "sampleGrid",
        inputs: [image, grid],
        build(k, [source, places], sink) {
          parallelRows(k, trace.target, points, channels, (point, inPieces) => {
            const axes = spatial.map((size, axis) => {
              const share = places
                .load(
                  point
                    .add(1)
                    .mul(spatial.length)
                    .sub(axis + 1),
                )
                .add(1);
              return INTERPOLATIONS[mode](alignCorners ? share.mul((size - 1) / 2) : share.mul(size).sub(1).mul(0.5));
            });
            const first = { at: point.div(indexOf(countOf(sizes))), weight: constant("f32", 1) };
            const taps = tapsOfPoint(first, axes, shape, border === "reflect" && alignCorners ? "mirror" : border);
            inPieces(lanes, (channel, count) =>
              sink(point, channel, [readTaps(source, taps, channel, lanes, count).reduce(COMBINERS.sum)], count),
            );
          });
        },
      });
    });
  },
  { options: ["mode", "border", "alignCorners", "channelsFirst"] },
);

/**
 * The grid with which {@link sampleGrid} applies affine maps of `[batches, axes, axes + 1]`, for a result of the
 * `shape` `[batches, channels, ...sizes]`.
 */
export const affineGrid = defineOpenOperator(
  "affineGrid",
  ["maps", "shape:sizes"],
  (trace, [maps, shape], { alignCorners }: GridOptions) => {
    requireType("the maps", maps, "float32");
    requireRank("the maps", maps, 3);
    const rank = pin(maps.shape[1]);
    requireSizes("the shape", shape, rank + 2, 0);
    requireShape("the maps", maps, [shape[0], rank, rank + 1]);
    const sizes = pinAll(shape.slice(2));
    const count = elementCount(sizes);
    const points = deriveConstant([], "points", { dtype: "float32", shape: [count, rank + 1] }, (table) => {
      for (let point = 0, at = 0; point < count; point++) {
        for (let axis = rank - 1, rest = point; axis >= 0; rest = Math.floor(rest / sizes[axis--])) {
          const [size, position] = [sizes[axis], rest % sizes[axis]];
          table[at++] = (alignCorners ? (2 * position) / (size - 1 || 1) : (2 * position + 1) / size) - 1;
        }
        table[at++] = 1;
      }
    });
    return reshaped(matmul.on(trace, points, maps, { transposeB: true })[0], [shape[0], ...sizes, rank]);
  },
  { options: ["alignCorners"] },
);

/** What each tap of each window reads, as `[batches, ...positions, taps, channels]`. */
function deformedWindows(
  trace: Trace,
  [image, offsets, mask]: readonly [FixedOperand, Operand, Operand | undefined],
  window: readonly number[],
  options: DeformedConvolutionOptions,
): FixedOperand {
  const { offsetGroups: groups = 1 } = options;
  const shape = pinnedImage(image);
  const slides = slidesOf(shape.slice(0, -1), window, options);
  const positions = [image.shape[0], ...slides.map(({ output }) => output)];
  const [taps, [channels], { lanes }] = [elementCount(window), shape.slice(-1), trace.target];
  if (!(groups >= 1) || channels % groups !== 0)
    throw invalidShape(`${channels} channels do not make ${groups} groups`);
  requireShape("the offsets", offsets, [...positions, groups * taps * window.length]);
  if (mask) requireShape("the mask", mask, [...positions, groups * taps]);
  const inputs = mask ? [image, offsets, mask] : [image, offsets];
  requireSameType(inputs);
  const rows = elementCount(positions) * taps;
  const windows = produce(trace, { dtype: "float32", shape: [...positions, taps, channels] }, [rows, channels], {
    name: "deform",
    inputs,
    build(k, [source, shifts, weights], sink) {
      parallelRows(k, trace.target, rows, channels / groups, (row, inPieces) =>
        k.loop(groups, (group) => {
          const [batch, ...place] = coordinatesOf(row, [...positions, ...window]);
          const entry = row.div(taps).mul(groups).add(group).mul(taps).add(row.rem(taps));
          const axes = slides.map(({ stride, dilation, before }, axis) => {
            const regular = place[axis]
              .mul(stride)
              .add(place[window.length + axis].mul(dilation))
              .sub(before);
            return INTERPOLATIONS.linear(regular.to("f32").add(shifts.load(entry.mul(window.length).add(axis))));
          });
          const first = { at: batch, weight: mask ? weights.load(entry) : constant("f32", 1) };
          const corners = tapsOfPoint(first, axes, shape, "zeros");
          inPieces(lanes, (own, count) => {
            const channel = group.mul(channels / groups).add(own);
            sink(row, channel, [readTaps(source, corners, channel, lanes, count).reduce(COMBINERS.sum)], count);
          });
        }),
      );
    },
  });
  return pinned(windows);
}

/**
 * A {@link convolution} in which each tap is moved by its own offsets, read by linear interpolation, and multiplied by
 * its mask. The channels of the offsets are `[offsetGroups, ...taps, axes]`, and the mask's lack the axes.
 */
export const deformedConvolution = defineOperator(
  "deformedConvolution",
  ["input", "filter", "offsets", "bias?", "mask?"],
  (trace, [input, given, offsets, bias, mask], options: DeformedConvolutionOptions) => {
    const last = (operand: Operand): Operand => (options.channelsFirst ? toChannelsLast(trace, operand) : operand);
    return withChannelsLast(trace, input, options, (image) => {
      const operands = checkOperands([image, last(given), bias], 1, 3);
      checkClaims(operands, options);
      const [, filter] = operands;
      const windows = deformedWindows(
        trace,
        [pinned(image), last(offsets), mask && last(mask)],
        filter.shape.slice(1, -1),
        options,
      );
      const [positions, [taps, channels]] = [windows.shape.slice(0, -2), windows.shape.slice(-2)];
      const [outputs, depth] = [filter.shape[0], filter.shape[filter.shape.length - 1]];
      const rows = reshaped(windows, [elementCount(positions), taps, channels]);
      const [sums] = convolution.on(trace, rows, reshaped(filter, [outputs, taps, depth]), bias);
      return reshaped(sums, [...positions, outputs]);
    });
  },
  { options: ["padding", "strides", "dilations", "groups", "window", "offsetGroups", "channelsFirst"] },
);
