// What all matrix products share: a thread has a tile of a few rows and one vector of columns, and a slice of the depth.
import type { Index, KernelBuilder, Value, Variable } from "@kernlet/kerngen";
import { coordinatesOf, offsetOf, quotientUp, sizeValue, usualOf } from "@kernlet/tensor-ops/scheduling";
import { countOf, indexOf, isFixed, type Sink, type Size, type Sizes } from "@kernlet/tensor-ops/steps";
import { GROUP_SIZE, MOST_SHARED_BYTES } from "../capabilities.ts";
import { type EachStep, inSlices, powerOfTwoBelow, type Slicing, slicingFor } from "./slices.ts";
import { lanesFitting, listOf, QUAD } from "./vectors.ts";

const HEIGHT = 4;
const MOST_SLICES = 16;
const MOST_SLICES_OF_ONE_ROW = 32;
/** The other half of a workgroup's memory is for the sums of the slices. */
export const STAGE_BYTES = MOST_SHARED_BYTES / 2;
/** A workgroup that takes whole rows has fewer slices. Beyond so many steps in each, that costs more than a dispatch. */
const MOST_STAGED_STEPS = 32;

/** One axis of a stack of products, and how far the rows and columns of the result move along it. */
export interface ResultAxis {
  readonly size: Size;
  readonly row: Size;
  readonly column: Size;
}

/** How a stack of products is cut into tiles. */
export interface Tiling {
  readonly stack: readonly ResultAxis[];
  readonly rows: Size;
  readonly columns: Size;
  readonly height: number;
  /** The columns of a tile. */
  readonly lanes: number;
  readonly slicing: Slicing;
}

/** Where a thread's tile lies. */
export interface Tile {
  readonly stack: readonly Value[];
  /** Those beyond the last row repeat it. */
  readonly rows: readonly Value[];
  readonly column: Value;
  readonly eachStep: EachStep;
}

function gridOf({ stack, rows, columns, height, lanes }: Omit<Tiling, "slicing">): Sizes {
  return [...stack.map(({ size }) => size), quotientUp(rows, height), quotientUp(columns, lanes)];
}

/** @param steps How many steps of the depth can be shared out. */
export function tilingFor(stack: readonly ResultAxis[], rows: Size, columns: Size, steps: Size): Tiling {
  const height = usualOf(rows) < HEIGHT ? 1 : HEIGHT;
  const tile = { stack, rows, columns, height, lanes: isFixed(columns) ? QUAD : lanesFitting([columns]) };
  return {
    ...tile,
    slicing: slicingFor(countOf(gridOf(tile)), steps, height === 1 ? MOST_SLICES_OF_ONE_ROW : MOST_SLICES),
  };
}

/** The same tiles in workgroups that take whole rows, and how many each takes, if those fit a workgroup's memory. */
export function byWholeRows(tiling: Tiling, steps: number, rowBytes: number): [Tiling, rows: number] | undefined {
  const { stack, columns, height, lanes, slicing } = tiling;
  if (stack.length > 0 || !isFixed(columns)) return undefined;
  const across = Math.ceil(columns / lanes);
  const most = Math.min(STAGE_BYTES / (height * rowBytes), GROUP_SIZE / across);
  if (most < 1) return undefined;
  const down = Math.max(1, Math.floor(Math.min(most, GROUP_SIZE / (across * slicing.slices))));
  const wanted = powerOfTwoBelow(Math.min(GROUP_SIZE / (down * across), steps / 2, MOST_SLICES_OF_ONE_ROW));
  const slices = wanted < HEIGHT ? 1 : wanted;
  if (steps / slices > MOST_STAGED_STEPS) return undefined;
  return [{ ...tiling, slicing: { ...slicing, slices, perGroup: down * across } }, down * height];
}

/**
 * Writes a kernel of tiles.
 * @param sum Gives the sums of a tile's rows over the thread's steps.
 * @param finish Makes a result of a row's whole sum.
 */
export function writeTiles(
  k: KernelBuilder,
  sink: Sink,
  tiling: Tiling,
  sum: (tile: Tile) => readonly Variable[],
  finish: (total: Value, column: Value) => Value = (total) => total,
): void {
  const { rows, columns, height, lanes } = tiling;
  const ragged = isFixed(columns) ? columns % lanes : 0;
  const add = (total: Value, partial: Value): Value => total.add(partial);
  inSlices(k, tiling.slicing, add, (item, eachStep) => {
    const stack = coordinatesOf(item, gridOf(tiling));
    const [top, column] = stack.splice(-2).map((at, axis) => at.mul([height, lanes][axis]));
    const own = listOf(height, (row) => (row === 0 ? top : top.add(row).min(sizeValue(rows).sub(1))));
    const partials = sum({ stack, rows: own, column, eachStep }).map((total) => total.get());
    const [firstRow, firstColumn] = (["row", "column"] as const).map((key) =>
      offsetOf(
        stack,
        tiling.stack.map((axis) => axis[key]),
      ),
    );
    const give = (which: Index, total: Value): void => {
      const result = finish(total, firstColumn.add(column));
      const put = (count: number): void => sink(firstRow.add(top).add(which), firstColumn.add(column), [result], count);
      if (ragged === 0 || (columns as number) < lanes) put(ragged || lanes);
      else
        k.if(
          column.add(lanes).le(indexOf(columns)),
          () => put(lanes),
          () => put(ragged),
        );
    };
    return {
      partials,
      finish: (which, total) =>
        which === 0 || height === 1 ? give(0, total) : k.if(top.add(which).lt(indexOf(rows)), () => give(which, total)),
    };
  });
}
