import type { Target } from "@kernlet/kerngen";
import { isFixed, type Size } from "../../sizes/arithmetic.ts";

/** The block of results that stays in registers while the whole depth is summed. */
export interface Tile {
  readonly lanes: number;
  /** The columns of one panel of packed weights. It does not depend on the rows, so all shapes share one packing. */
  readonly panelColumns: number;
  /** How many panels are worked on at once. */
  readonly panels: number;
  readonly rows: number;
}

/** Two multiply-add units with a latency of four cycles need this many independent sums to stay busy. */
const BUSY_SUMS = 8;
/** Each row costs an address register. */
const MOST_ROWS = 8;
/** A C compiler needs only one for all rows, and a single vector of columns gains from more of them. */
const MOST_NARROW_ROWS = 12;

/** Every height divides this, so the best one is picked for open rows. */
const MANY_ROWS = 840;

/** Picks the tile for sizes that may be open. */
export function chooseTile(target: Target, rows: Size, columns: Size, temporaries: number): Tile {
  const height = isFixed(rows) ? rows : MANY_ROWS;
  if (isFixed(columns)) return tileFor(target, height, columns, temporaries);
  // A last tile takes as long as a whole one, so it is kept narrow. It is also one panel, as the next may not exist.
  const tile = tileFor(target, height, 10 * target.lanes, temporaries);
  return { ...tile, panelColumns: tile.panels * tile.panelColumns, panels: 1 };
}

/**
 * Picks the tile for `rows` by `columns` results.
 * @param temporaries The registers that one multiply-add needs beside its operands.
 */
function tileFor(target: Target, rows: number, columns: number, temporaries: number): Tile {
  let { lanes } = target;
  // Machines with 16 lanes can mask some off at no cost.
  const hasMasks = lanes === 16;
  while (lanes > 4 && (hasMasks ? 2 * columns <= lanes : columns % lanes !== 0 && columns < 4 * lanes)) lanes /= 2;
  // Where products pass through a temporary, engines schedule two long rows better than four short ones.
  const isFlat = target.registers < 32 && temporaries > 0 && lanes > 1 && columns % (4 * lanes) === 0;
  const vectors = Math.max(1, Math.min(target.registers >= 32 || isFlat ? 4 : 2, Math.ceil(columns / lanes)));
  // Beside the sums: one register that engines reserve, a row of weights, and one broadcast input.
  const room = isFlat ? BUSY_SUMS : target.registers - 2 - vectors - 3 * temporaries;
  const mostRows = Math.max(
    1,
    Math.min(target.isNative && vectors === 1 ? MOST_NARROW_ROWS : MOST_ROWS, rows, Math.floor(room / vectors)),
  );

  // The last tile overlaps the one before it, so a height that nearly divides the rows can beat the tallest.
  const cost = (height: number): number =>
    Math.ceil(rows / height) * (Math.max(height * vectors, BUSY_SUMS) + (height + vectors) / 4);
  let height = mostRows;
  for (let other = mostRows - 1; other >= 1; other--) if (cost(other) < cost(height)) height = other;
  const panels = Math.max(1, Math.floor(BUSY_SUMS / (height * vectors)));
  return { lanes, panelColumns: vectors * lanes, panels, rows: height };
}
