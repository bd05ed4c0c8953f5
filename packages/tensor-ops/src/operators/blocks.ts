import { elementCount, type Shape } from "@kernlet/tensor-types";
import { zeroOf } from "../layout/moved.ts";
import { type Edges, padWith } from "../layout/pad.ts";
import { permute } from "../layout/permute.ts";
import { copyBlock } from "../layout/slice.ts";
import { invalidShape, requireIntegers, requireRank, requireSizes } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";
import { atLeast, equal, minus, plus, quotient, remainder, type Size, times } from "../sizes/arithmetic.ts";
import { countOf, type Sizes, showShape } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The options of operators that trade channels for pixels. */
export interface BlockOptions {
  readonly blockSize: number;
}

/** Sees the input as `parts`, puts those axes in `order`, and sees the result as `shape`. */
function regroup(trace: Trace, input: Operand, parts: Sizes, order: readonly number[], shape: Sizes): Operand {
  return reshaped(permute(trace, reshaped(input, parts), order), shape);
}

function blocksIn(what: string, size: Size, block: number): Size {
  if (!equal(remainder(size, block), 0))
    throw invalidShape(`${what} of ${size} does not divide into blocks of ${block}`);
  return quotient(size, block);
}

/** Spreads each pixel's channels over a square block of pixels. */
export const depthToSpace = movement(
  "depthToSpace",
  ["input"],
  (trace, [input], { blockSize }: BlockOptions) => {
    requireRank("the input", input, 4);
    requireIntegers("blockSize", [blockSize], 1, 1);
    const [batches, height, width, depth] = input.shape;
    const channels = blocksIn("a depth", depth, blockSize ** 2);
    const parts = [batches, height, width, blockSize, blockSize, channels];
    return regroup(
      trace,
      input,
      parts,
      [0, 1, 3, 2, 4, 5],
      [batches, times(height, blockSize), times(width, blockSize), channels],
    );
  },
  { options: ["blockSize"] },
);

/** Gathers each square block of pixels into the channels of one. */
export const spaceToDepth = movement(
  "spaceToDepth",
  ["input"],
  (trace, [input], { blockSize }: BlockOptions) => {
    requireRank("the input", input, 4);
    requireIntegers("blockSize", [blockSize], 1, 1);
    const [batches, height, width, depth] = input.shape;
    const [rows, columns] = [blocksIn("a height", height, blockSize), blocksIn("a width", width, blockSize)];
    const parts = [batches, rows, blockSize, columns, blockSize, depth];
    return regroup(trace, input, parts, [0, 1, 3, 2, 4, 5], [batches, rows, columns, times(depth, blockSize ** 2)]);
  },
  { options: ["blockSize"] },
);

/** Checks a block's sizes and the margins of its axes, and returns the sizes of the input's axes after those. */
function trailingSizes(input: Operand, block: Shape, name: string, margins: Sizes): Sizes {
  requireRank("the input", input, block.length + 1, Infinity);
  requireIntegers("the block", block, block.length, 1);
  requireSizes(name, margins, 2 * block.length, 0);
  return input.shape.slice(block.length + 1);
}

/** Pads the axes after the first, cuts them into blocks, and makes a batch of each position within a block. */
export const spaceToBatch = movement(
  "spaceToBatch",
  ["input", "block:ints", "paddings:sizes"],
  (trace, [input, block, paddings]) => {
    const rest = trailingSizes(input, block, "the paddings", paddings);
    const edges = input.shape.map((_, axis): Edges => [paddings[2 * axis - 2] ?? 0, paddings[2 * axis - 1] ?? 0]);
    const padded = padWith(trace, input, edges, zeroOf(input));
    const [batches, ...sizes] = padded.shape;
    const counts = block.map((size, i) => blocksIn("a padded size", sizes[i], size));
    const parts = [batches, ...block.flatMap((size, i) => [counts[i], size]), countOf(rest)];
    const order = [...block.map((_, i) => 2 * i + 2), 0, ...block.map((_, i) => 2 * i + 1), parts.length - 1];
    return regroup(trace, padded, parts, order, [countOf([batches, ...block]), ...counts, ...rest]);
  },
);

/** Undoes {@link spaceToBatch}: interleaves batches into blocks, and then crops before and after each blocked axis. */
export const batchToSpace = movement(
  "batchToSpace",
  ["input", "block:ints", "crops:sizes"],
  (trace, [input, block, crops]) => {
    const rest = trailingSizes(input, block, "the crops", crops);
    const batches = blocksIn("a batch", input.shape[0], elementCount(block));
    const counts = input.shape.slice(1, block.length + 1);
    const parts = [...block, batches, ...counts, countOf(rest)];
    const order = [block.length, ...block.flatMap((_, i) => [block.length + 1 + i, i]), parts.length - 1];
    const sizes = block.map((size, i) => times(size, counts[i]));
    const cropped = sizes.map((size, i) => minus(size, plus(crops[2 * i], crops[2 * i + 1])));
    if (cropped.some((size) => !atLeast(size, 0)))
      throw invalidShape(`cannot crop [${crops}] from ${showShape(sizes)}`);
    const whole = regroup(trace, input, parts, order, [batches, ...sizes, ...rest]);
    return copyBlock(trace, whole, [0, ...block.map((_, i) => crops[2 * i])], [batches, ...cropped, ...rest]);
  },
);
