import { normalizeAxis } from "@kernlet/tensor-types";
import { sizeList } from "../kernels/size-list.ts";
import { permute } from "../layout/permute.ts";
import { invalidShape, requireIntegers, requireRank } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";
import { equal, lesser, minus, quotient, quotientUp, remainder, type Size, times } from "../sizes/arithmetic.ts";
import type { Sizes } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { reshape } from "./reshaping.ts";
import { split } from "./splitting.ts";

/** The options of {@link channelsToPixels} and {@link pixelsToChannels}. */
export interface PixelBlockOptions {
  readonly blockSize: number;
  /** The channels run over `[channel, row, column]` of a block, instead of `[row, column, channel]`. */
  readonly blockLast?: boolean;
}

function blocksIn(size: Size, block: number): Size {
  if (!equal(remainder(size, block), 0)) throw invalidShape(`an axis of size ${size} has no whole blocks of ${block}`);
  return quotient(size, block);
}

function imageShape(input: Operand, blockSize: number): Sizes {
  requireRank("the input", input, 4);
  requireIntegers("blockSize", [blockSize], 1, 1);
  return input.shape;
}

function regroup(trace: Trace, input: Operand, parts: Sizes, order: readonly number[], shape: Sizes): Operand {
  return reshape.on(trace, permute(trace, reshaped(input, parts), order), sizeList(trace, shape))[0];
}

/** Spreads each pixel's channels over a square block of pixels, in `[batches, channels, height, width]`. */
export const channelsToPixels = movement(
  "channelsToPixels",
  ["input"],
  (trace, [input], { blockSize: side, blockLast }: PixelBlockOptions) => {
    const [batches, depth, height, width] = imageShape(input, side);
    const channels = blocksIn(depth, side ** 2);
    const parts = [batches, ...(blockLast ? [channels, side, side] : [side, side, channels]), height, width];
    const order = blockLast ? [0, 1, 4, 2, 5, 3] : [0, 3, 4, 1, 5, 2];
    return regroup(trace, input, parts, order, [batches, channels, times(height, side), times(width, side)]);
  },
  { options: ["blockSize", "blockLast"] },
);

/** The opposite of {@link channelsToPixels}. */
export const pixelsToChannels = movement(
  "pixelsToChannels",
  ["input"],
  (trace, [input], { blockSize: side, blockLast }: PixelBlockOptions) => {
    const [batches, channels, height, width] = imageShape(input, side);
    const [rows, columns] = [blocksIn(height, side), blocksIn(width, side)];
    const parts = [batches, channels, rows, side, columns, side];
    const order = blockLast ? [0, 1, 3, 5, 2, 4] : [0, 3, 5, 1, 2, 4];
    return regroup(trace, input, parts, order, [batches, times(channels, side ** 2), rows, columns]);
  },
  { options: ["blockSize", "blockLast"] },
);

/** Cuts a tensor along an axis into `count` parts of one size, rounded up. The last ones get what is left. */
export const chunk = movement(
  "chunk",
  ["input", "axis:ints"],
  (trace, [input, axis], { count }: { readonly count: number }) => {
    requireIntegers("count", [count], 1, 1);
    const length = input.shape[normalizeAxis(axis[0], input.shape.length)];
    if (equal(remainder(length, count), 0)) return split.on(trace, input, axis, undefined, { count });
    const endOf = (parts: number): Size => lesser(times(quotientUp(length, count), parts), length);
    const sizes = Array.from({ length: count }, (_, part) => minus(endOf(part + 1), endOf(part)));
    return split.on(trace, input, axis, sizeList(trace, sizes));
  },
  { options: ["count"] },
);
