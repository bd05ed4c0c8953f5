// Pools over boxes that come from data. A box is `[left, top, right, bottom]`.
import { constant, type KernelBuffer, type KernelBuilder, type Range, type Value } from "@kernlet/kerngen";
import { COMBINERS } from "../formulas/reducers.ts";
import { checkIndices } from "../kernels/check.ts";
import { INTERPOLATIONS, pinnedImage, readTaps, type Tap, tapsOfPoint } from "../kernels/sample.ts";
import { requireIndices } from "../kernels/scatter.ts";
import { type ChannelOptions, withChannelsLast } from "../layout/channels.ts";
import { produce } from "../layout/map.ts";
import { invalidArgument, requireIntegers, requireRank, requireSameType, requireShape } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { countOf, denseStrides } from "../sizes/shapes.ts";
import { coordinatesOf, offsetOf, parallelRows } from "../trace/loops.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The most samples that may be asked for along each side of a bin. */
const MOST_SAMPLES = 64;

/** The options of {@link maxPoolRegions}. */
export interface RegionOptions extends ChannelOptions {
  /** The rows and columns of bins into which each box is cut. */
  readonly bins: readonly number[];
  /** From the boxes' coordinates to pixels. 1 by default. */
  readonly scale?: number;
}

/** The options of {@link alignRegions}. */
export interface AlignRegionOptions extends RegionOptions {
  /** The samples along each side of a bin. By default, or with 0, about one for each pixel. */
  readonly samples?: number;
  /** Coordinates count from the corner of the first pixel, not from its centre. Otherwise a box is at least a pixel. */
  readonly halfPixel?: boolean;
  /** Takes the largest weighted pixel of any sample in place of the samples' mean. */
  readonly takesLargest?: boolean;
}

/** One side of a box, and the bin at hand among the `bins` along it. */
interface Side {
  readonly start: Value;
  readonly end: Value;
  readonly bin: Value;
  readonly bins: number;
  /** The image's. */
  readonly size: number;
}

/** A bin that a kernel works on. */
interface Bin {
  readonly k: KernelBuilder;
  readonly source: KernelBuffer;
  readonly image: Value;
  readonly shape: readonly number[];
  readonly sides: readonly Side[];
  readonly lanes: number;
}

/** Gives `[boxes, ...bins, channels]`. `poolBin` gives a bin's results for `count` channels. */
function poolRegions(
  trace: Trace,
  [input, boxes, images]: readonly Operand[],
  options: RegionOptions,
  poolBin: (bin: Bin, channel: Value, count: number) => Value,
): Operand {
  const { bins, scale = 1 } = options;
  requireRank("the input", input, 4);
  requireRank("the images", images, 1);
  requireIndices("the images", images);
  requireShape("the boxes", boxes, [images.shape[0], 4]);
  requireSameType([input, boxes]);
  requireIntegers("the bins", bins, 2, 1);
  checkIndices(trace, images, input.shape[0], "a box is in image {} of {}");
  return withChannelsLast(trace, input, options, (stack) => {
    const shape = pinnedImage(stack);
    const [cells, channels, { lanes }] = [[images.shape[0], ...bins], shape[2], trace.target];
    return produce(trace, { dtype: "float32", shape: [...cells, channels] }, [countOf(cells), channels], {
      name: "poolRegions",
      inputs: [stack, boxes, images],
      build(k, [source, corners, indices], sink) {
        parallelRows(k, trace.target, countOf(cells), channels, (cell, inPieces) => {
          const [box, ...place] = coordinatesOf(cell, cells);
          const sides = place.map((bin, axis): Side => {
            const [start, end] = [1, 3].map((corner) => corners.load(box.mul(4).add(corner - axis)).mul(scale));
            return { start, end, bin, bins: bins[axis], size: shape[axis] };
          });
          const bin = { k, source, image: indices.load(box).to("i32"), shape, sides, lanes };
          inPieces(lanes, (channel, count) => sink(cell, channel, [poolBin(bin, channel, count)], count));
        });
      },
    });
  });
}

/** How many samples a bin has along a side, which of them to visit, and the taps of each. */
function samplesAlong(
  { start, end, bin, bins, size }: Side,
  { samples, halfPixel }: AlignRegionOptions,
): { count: Value; visited: Range; tapsOf(sample: Value): Tap[] } {
  const length = (halfPixel ? end.sub(start) : end.sub(start).max(1)).div(bins);
  const first = start.sub(halfPixel ? 0.5 : 0).add(bin.to("f32").mul(length));
  const count = samples ? constant("f32", samples) : length.ceil().max(0);
  // Samples by the pixel are over half a pixel apart, so however large a box is, few of them lie in the image.
  const from = first
    .neg()
    .mul(count)
    .div(length)
    .sub(4)
    .min(count.sub(1))
    .max(0)
    .min(2 ** 30)
    .to("i32");
  return {
    count,
    visited: samples ? { to: samples } : { from, to: count.to("i32").min(from.add(2 * size + 12)) },
    tapsOf(sample) {
      const place = first.add(sample.to("f32").add(0.5).mul(length).div(count));
      const isNear = place.ge(-1).and(place.le(size));
      return INTERPOLATIONS.linear(place.max(0).min(size - 1)).map(({ at, weight }) => ({
        at,
        weight: isNear.select(weight, 0),
      }));
    },
  };
}

/**
 * Cuts each box into bins, and gives the mean of some linearly interpolated samples in each, as
 * `[boxes, ...bins, channels]`. `images` says which image of `[batches, height, width, channels]` a box is in.
 */
export const alignRegions = defineOpenOperator(
  "alignRegions",
  ["input", "boxes", "images"],
  (trace, inputs, options: AlignRegionOptions) => {
    const { samples = 0, takesLargest } = options;
    requireIntegers("samples", [samples], 1, 0);
    if (samples > MOST_SAMPLES) throw invalidArgument(`samples may be at most ${MOST_SAMPLES}, got ${samples}`);
    return poolRegions(trace, inputs, options, ({ k, source, image, shape, sides, lanes }, channel, count) => {
      const [y, x] = sides.map((side) => samplesAlong(side, options));
      const total = k.variable(constant("f32", takesLargest ? -Infinity : 0, lanes));
      k.loop(y.visited, (row) =>
        k.loop(x.visited, (column) => {
          const first = { at: image, weight: constant("f32", 1) };
          const taps = tapsOfPoint(first, [y.tapsOf(row), x.tapsOf(column)], shape, "edge");
          total.set(
            readTaps(source, taps, channel, lanes, count).reduce(COMBINERS[takesLargest ? "max" : "sum"], total.get()),
          );
        }),
      );
      const all = y.count.mul(x.count);
      return all.gt(0).select(takesLargest ? total.get() : total.get().div(all), 0);
    });
  },
  { options: ["bins", "scale", "samples", "halfPixel", "takesLargest", "channelsFirst"] },
);

/** The pixels of a bin along a side, whose ends are rounded to pixels that both count. */
function pixelsAlong({ start, end, bin, bins, size }: Side): { from: Value; to: Value } {
  const [first, last] = [start, end].map((x) => x.add(x.lt(0).select(constant("f32", -0.5), 0.5)).trunc());
  const length = last.sub(first).add(1).max(1).div(bins);
  const ends = [bin.to("f32").mul(length).floor(), bin.add(1).to("f32").mul(length).ceil()];
  const [from, to] = ends.map((offset) => offset.add(first).to("i32").max(0).min(size));
  return { from, to };
}

/** Like {@link alignRegions}, with the largest of the whole pixels in each bin, or 0 if there are none. */
export const maxPoolRegions = defineOpenOperator(
  "maxPoolRegions",
  ["input", "boxes", "images"],
  (trace, inputs, options: RegionOptions) =>
    poolRegions(trace, inputs, options, ({ k, source, image, shape, sides, lanes }, channel, count) => {
      const [y, x] = sides.map(pixelsAlong);
      const largest = k.variable(constant("f32", -Infinity, lanes));
      k.loop(y, (row) =>
        k.loop(x, (column) => {
          const at = offsetOf([image, row, column, channel], denseStrides([1, ...shape]));
          largest.set(source.load(at, lanes, { count }).max(largest.get()));
        }),
      );
      return y.from.lt(y.to).and(x.from.lt(x.to)).select(largest.get(), 0);
    }),
  { options: ["bins", "scale", "channelsFirst"] },
);
