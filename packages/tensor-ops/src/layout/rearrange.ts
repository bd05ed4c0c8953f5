import type { TypedArray } from "@kernlet/tensor-types";
import { exampleOf, plus, quotient, remainder, type Size, times } from "../sizes/arithmetic.ts";
import { allFixed, countOf, type OpenType, pinned, type Sizes } from "../sizes/shapes.ts";
import { constantValue, deriveUnread, isConstant, newOperand, type Operand, partsOf } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { viewOf } from "../trace/views.ts";
import { fillView, mapViews } from "./copy.ts";
import { copyInBands, copyRegion, type Move, type Region } from "./copy-region.ts";

/** A dimension of `size` whose elements go into the result in blocks, which are `blockStride` apart there. */
export interface Blocked {
  readonly size: Size;
  readonly block: number;
  readonly from: Size;
  readonly to: Size;
  readonly blockStride: Size;
}

/** The regions that cover some plain and some blocked dimensions: whole blocks, and each last, shorter one. */
export function blockedRegions(plain: readonly Move[], blocked: readonly Blocked[], start: Size = 0): Region[] {
  let regions: Region[] = [{ moves: plain, from: start, to: 0 }];
  for (const { size, block, from, to, blockStride } of blocked) {
    const whole = quotient(size, block);
    regions = regions.flatMap((region): Region[] => [
      { ...region, moves: [...region.moves, [whole, times(block, from), blockStride], [block, from, to]] },
      {
        moves: [...region.moves, [remainder(size, block), from, to]],
        from: plus(region.from, countOf([whole, block, from])),
        to: plus(region.to, times(whole, blockStride)),
      },
    ]);
  }
  const inWritingOrder = (moves: readonly Move[]): Move[] =>
    moves.filter(([size]) => size !== 1).sort((a, b) => exampleOf(b[2]) - exampleOf(a[2]));
  return regions
    .filter(({ moves }) => moves.every(([size]) => size !== 0))
    .map((region) => ({ ...region, moves: inWritingOrder(region.moves) }));
}

/**
 * Lays weights out as a kernel reads them, less their zero point, with zeros wherever no region writes.
 * Constant weights are laid out once, as the model loads; any others, by steps of every run.
 */
export function rearrange(
  trace: Trace,
  source: Operand,
  type: OpenType,
  regions: readonly Region[],
  zeroPoint = 0,
): Operand {
  const isFixedRegion = (region: Region): region is Region<number> =>
    allFixed([region.from, region.to, ...region.moves.flat()]);
  if (isConstant(source) && allFixed(type.shape) && regions.every(isFixedRegion)) {
    return deriveUnread([source], JSON.stringify([regions, zeroPoint]), pinned(type), (result) => {
      const readPart = partsOf(source);
      const whole = !readPart && (constantValue(source).data as TypedArray);
      for (const region of regions) {
        if (whole) copyRegion(result, whole, region, zeroPoint);
        else if (readPart) copyInBands(result, readPart, region, zeroPoint);
      }
    });
  }
  const result = newOperand(type);
  const column = (moves: readonly Move[], i: number): Sizes => moves.map((move) => move[i]);
  const written = regions.reduce<Size>((sum, { moves }) => plus(sum, countOf(column(moves, 0))), 0);
  if (written !== countOf(type.shape)) fillView(trace, type.shape, viewOf(result), 0);
  for (const { moves, from, to } of regions) {
    const views = [viewOf(source, column(moves, 1), from), viewOf(result, column(moves, 2), to)];
    mapViews(trace, column(moves, 0), [views[0]], views[1], zeroPoint ? (x) => x.sub(zeroPoint) : undefined);
  }
  return result;
}
