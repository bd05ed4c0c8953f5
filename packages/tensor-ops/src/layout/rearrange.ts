import { elementCount, type Shape, type TensorType, type TypedArray } from "@kernlet/tensor-types";
import { deriveConstant, isConstant, newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { viewOf } from "../trace/views.ts";
import { fillView, mapViews } from "./map.ts";

/** One dimension of a copy: its size, and its strides in the source and the result. */
export type Move = readonly [size: number, from: number, to: number];

/** A block of elements to copy, and where it starts in the source and the result. */
export interface Region {
  readonly moves: readonly Move[];
  readonly from: number;
  readonly to: number;
}

/** A dimension of `size` whose elements go into the result in blocks, which are `blockStride` apart there. */
export interface Blocked {
  readonly size: number;
  readonly block: number;
  readonly from: number;
  readonly to: number;
  readonly blockStride: number;
}

/** The regions that cover some plain and some blocked dimensions: whole blocks, and each last, shorter one. */
export function blockedRegions(plain: readonly Move[], blocked: readonly Blocked[]): Region[] {
  let regions: Region[] = [{ moves: plain, from: 0, to: 0 }];
  for (const { size, block, from, to, blockStride } of blocked) {
    const whole = Math.floor(size / block);
    regions = regions.flatMap((region): Region[] => [
      { ...region, moves: [...region.moves, [whole, block * from, blockStride], [block, from, to]] },
      {
        moves: [...region.moves, [size % block, from, to]],
        from: region.from + whole * block * from,
        to: region.to + whole * blockStride,
      },
    ]);
  }
  return regions
    .filter(({ moves }) => moves.every(([size]) => size > 0))
    .map((region) => ({ ...region, moves: region.moves.filter(([size]) => size > 1).sort((a, b) => b[2] - a[2]) }));
}

type Numbers = Exclude<TypedArray, BigInt64Array | BigUint64Array>;

function copyRegion(result: Numbers, source: Numbers, region: Region, zeroPoint: number): void {
  // The longest dimension goes innermost, whatever its strides: the loops around it then cost next to nothing.
  const longest = region.moves.slice(-3).reduce((a, b) => (a[0] > b[0] ? a : b), [1, 0, 0]);
  const outer = region.moves.filter((move) => move !== longest);
  const visit = (depth: number, from: number, to: number): void => {
    if (depth === outer.length) copyLine(result, source, from, to, longest, zeroPoint);
    else for (let i = 0, move = outer[depth]; i < move[0]; i++) visit(depth + 1, from + i * move[1], to + i * move[2]);
  };
  visit(0, region.from, region.to);
}

/** Every weight of a model passes through here, so it is one small function that an engine optimises early. */
function copyLine(result: Numbers, source: Numbers, from: number, to: number, move: Move, zeroPoint: number): void {
  const fromStride = move[1];
  const toStride = move[2];
  for (let left = move[0], i = from, j = to; left > 0; left--, i += fromStride, j += toStride) {
    result[j] = source[i] - zeroPoint;
  }
}

/**
 * Lays weights out as a kernel reads them, less their zero point, with zeros wherever no region writes.
 * Constant weights are laid out once, as the model loads; any others, by steps of every run.
 */
export function rearrange(
  trace: Trace,
  source: Operand,
  type: TensorType,
  regions: readonly Region[],
  zeroPoint = 0,
): Operand {
  if (isConstant(source)) {
    return deriveConstant([source], JSON.stringify([regions, zeroPoint]), type, (result, { data }) => {
      for (const region of regions) copyRegion(result as Numbers, data as Numbers, region, zeroPoint);
    });
  }
  const result = newOperand(type);
  const column = (moves: readonly Move[], i: number): Shape => moves.map((move) => move[i]);
  const written = regions.reduce((sum, { moves }) => sum + elementCount(column(moves, 0)), 0);
  if (written < elementCount(type.shape)) fillView(trace, type.shape, viewOf(result), 0);
  for (const { moves, from, to } of regions) {
    const views = [viewOf(source, column(moves, 1), from), viewOf(result, column(moves, 2), to)];
    mapViews(trace, column(moves, 0), [views[0]], views[1], zeroPoint ? (x) => x.sub(zeroPoint) : undefined);
  }
  return result;
}
