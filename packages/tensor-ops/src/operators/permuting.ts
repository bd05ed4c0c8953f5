import { formatShape, normalizeAxis } from "@kernlet/tensor-types";
import { permute } from "../kernels/permute.ts";
import { invalidArgument, invalidShape, requireIntegers, requireRank } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";
import { reshaped } from "../trace/operand.ts";

/** Reorders the axes: axis `i` of the result is axis `order[i]` of the input. Without an order, it reverses them. */
export const transpose = movement("transpose", ["input", "order:ints?"], (trace, [input, order]) => {
  const rank = input.shape.length;
  const axes = order?.map((axis) => normalizeAxis(axis, rank)) ?? input.shape.map((_, axis) => rank - 1 - axis);
  if (axes.length !== rank || new Set(axes).size !== rank) {
    throw invalidArgument(`[${order}] is no order of the axes of ${formatShape(input.shape)}`);
  }
  return permute(trace, input, axes);
});

/** The options of operators that trade channels for pixels. */
export interface BlockOptions {
  readonly blockSize: number;
}

/** Spreads each pixel's channels over a square block of pixels. */
export const depthToSpace = movement("depthToSpace", ["input"], (trace, [input], { blockSize }: BlockOptions) => {
  requireRank("the input", input, 4);
  requireIntegers("blockSize", [blockSize], 1, 1);
  const [batches, height, width, depth] = input.shape;
  const channels = depth / blockSize ** 2;
  if (!Number.isInteger(channels))
    throw invalidShape(`${depth} channels do not fill blocks of ${blockSize} by ${blockSize}`);
  const blocks = reshaped(input, [batches, height, width, blockSize, blockSize, channels]);
  return reshaped(permute(trace, blocks, [0, 1, 3, 2, 4, 5]), [
    batches,
    height * blockSize,
    width * blockSize,
    channels,
  ]);
});
