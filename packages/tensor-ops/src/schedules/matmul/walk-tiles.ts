import type { KernelBuffer, KernelBuilder, Value } from "@kernlet/kerngen";
import { isFixed, plus, quotientUp, type Size, usualOf } from "../../sizes/arithmetic.ts";
import { countOf, denseStrides } from "../../sizes/shapes.ts";
import { coordinatesOf, indexOf, loopOver, offsetOf, parallel, sizeValue } from "../../trace/loops.ts";
import type { Sink } from "../../trace/steps.ts";
import { type Axis, sizesOf, stridesIn } from "../../trace/views.ts";
import type { Arithmetic } from "./arithmetic.ts";
import { type Corner, multiplyTile, type TileJob } from "./multiply-tile.ts";
import type { Tile } from "./tiles.ts";

/** A dimension along which whole products repeat, with its strides. */
export interface Batch {
  readonly size: Size;
  /** In elements of the left operand. */
  readonly left: Size;
  /** In matrices of the right one. */
  readonly right: Size;
  /** In rows and columns of the result. */
  readonly row: Size;
  readonly column: number;
}

/** How a product is cut into tiles. The left operand's offset and strides count groups, not elements. */
export interface Plan {
  readonly arithmetic: Arithmetic;
  readonly tile: Tile;
  readonly batches: readonly Batch[];
  readonly offset: Size;
  /** Tiles lie along the last of these. */
  readonly rows: readonly Axis[];
  readonly depth: readonly Axis[];
  readonly columns: Size;
  /** Whether a task is a tile's rows, and not its columns. */
  readonly rowsOutside: boolean;
  /** Without `rowsOutside`: whether each tile is a task, and fetches its share of the next panel ahead. */
  readonly streamsPanels?: boolean;
  /** Whether the operands are followed by a table of the blocks that are not zero, and by a bias. */
  readonly hasTable: boolean;
  readonly hasBias: boolean;
}

/** From this many steps on, a trip through memory costs a tile about 1%. */
const LEAST_RELAYED_DEPTH = 96;

/** The rows of one tile, within a line of them. */
type Strip = Pick<Corner, "height" | "last"> & { readonly top: Value };

/**
 * Covers an open number of rows by tall tiles and then some short ones, which together waste at most a few. The last
 * short one may reach past the rows, so that any number of them will do.
 */
function visitOpenStrip(k: KernelBuilder, size: Size, tall: number, index: Value, visit: (strip: Strip) => void): void {
  const short = tall > 4 ? tall - 2 : Math.ceil(tall / 2);
  const [rows, tiles] = [size, quotientUp(size, tall)].map(sizeValue);
  const isFew = rows.lt(tall);
  const talls = isFew.select(
    0,
    tiles
      .sub(
        tiles
          .mul(tall)
          .sub(rows)
          .div(tall - short),
      )
      .max(0),
  );
  const visitShort = (): void => {
    const from = talls.mul(tall - short).add(index.mul(short));
    k.loop({ from, to: isFew.select(rows, from.add(1)), step: short }, (top) =>
      visit({ top, height: short, last: rows.sub(1).sub(top) }),
    );
  };
  k.if(index.lt(talls), () => visit({ top: index.mul(tall).min(rows.sub(tall)), height: tall }), visitShort);
}

function visitStrip(k: KernelBuilder, size: Size, height: number, index: Value, visit: (strip: Strip) => void): void {
  if (height === 1) visit({ top: index, height });
  else if (!isFixed(size)) visitOpenStrip(k, size, height, index, visit);
  // The last tile of a line starts early and repeats a few rows, which saves a second copy of the code.
  else visit({ top: size % height ? index.mul(height).min(size - height) : index.mul(height), height });
}

function cornerOf(
  plan: Plan,
  batch: readonly Value[],
  line: readonly Value[],
  strip: Strip,
  columnTile: Value,
): Corner {
  const { tile, batches, rows } = plan;
  const along = (stride: keyof Batch): Value =>
    offsetOf(
      batch,
      batches.map((axis) => axis[stride]),
    );
  const row = line.with(-1, strip.top);
  const panel = columnTile.mul(tile.panels);
  return {
    ...strip,
    left: along("left")
      .add(offsetOf(row, stridesIn(rows)))
      .add(indexOf(plan.offset)),
    panel: offsetOf([along("right")], [quotientUp(plan.columns, tile.panelColumns)]).add(panel),
    row: along("row").add(offsetOf(row, denseStrides(sizesOf(rows)))),
    column: along("column").add(panel.mul(tile.panelColumns)),
  };
}

/** Runs a body for each task. */
type Spread = (k: KernelBuilder, tasks: Size, body: (task: Value) => void) => void;

function visitTiles(
  k: KernelBuilder,
  plan: Plan,
  spread: Spread,
  visit: (corner: Corner, columns: number) => void,
): void {
  const { tile, batches, rows, columns, rowsOutside, streamsPanels } = plan;
  const width = tile.panels * tile.panelColumns;
  const [whole, rest] = isFixed(columns)
    ? [Math.floor(columns / width), columns % width]
    : [quotientUp(columns, width), 0];
  const { size } = rows[rows.length - 1];
  const rowTiles = sizesOf(rows).with(-1, quotientUp(size, tile.rows));
  const outer = rowsOutside ? rowTiles : [quotientUp(columns, width), ...(streamsPanels ? rowTiles : [])];
  const sizes = [...sizesOf(batches), ...outer];
  spread(k, countOf(sizes), (task) => {
    const coordinates = coordinatesOf(task, sizes);
    const [batch, own] = [coordinates.slice(0, batches.length), coordinates.slice(batches.length)];
    if (rowsOutside) {
      visitStrip(k, size, tile.rows, own[own.length - 1], (strip) => {
        k.loop(indexOf(whole), (columnTile) => visit(cornerOf(plan, batch, own, strip, columnTile), width));
        if (rest) visit(cornerOf(plan, batch, own, strip, sizeValue(whole)), rest);
      });
      return;
    }
    const visitLine = (count: number, line: readonly Value[], turn?: Value): void =>
      visitStrip(k, size, tile.rows, line[line.length - 1], (strip) =>
        visit({ ...cornerOf(plan, batch, line, strip, own[0]), turn }, count),
      );
    const turn = streamsPanels && tile.panels === 1 ? offsetOf(own.slice(1), denseStrides(rowTiles)) : undefined;
    const column = (count: number) => (): void =>
      streamsPanels ? visitLine(count, own.slice(1), turn) : loopOver(k, rowTiles, (line) => visitLine(count, line));
    if (rest && whole) k.if(own[0].lt(indexOf(whole)), column(width), column(rest));
    else column(rest || width)();
  });
}

/** Visits every block of a panel, or with a table, those that it lists. */
function depthWalker(
  k: KernelBuilder,
  { depth, columns, tile }: Plan,
  blockSize: number,
  table?: KernelBuffer,
): TileJob["walkDepth"] {
  const panels = quotientUp(columns, tile.panelColumns);
  if (table) {
    return (panel, step) =>
      k.loop({ from: table.load(panel), to: table.load(panel.add(1)) }, (block) => {
        step(table.load(block.add(indexOf(plus(panels, 1)))), block.mul(blockSize));
      });
  }
  const packedStrides = denseStrides([panels, ...sizesOf(depth), blockSize]);
  return (panel, step) =>
    loopOver(k, sizesOf(depth), (position) => {
      step(offsetOf(position, stridesIn(depth)), offsetOf([panel, ...position], packedStrides));
    });
}

/**
 * Writes a product of a left operand and packed panels.
 * @param spread By default its tasks are the kernel's own.
 */
export function writeProduct(
  k: KernelBuilder,
  buffers: readonly KernelBuffer[],
  sink: Sink,
  plan: Plan,
  spread: Spread = parallel,
): void {
  const { arithmetic, tile, rows, depth, columns } = plan;
  const blockSize = tile.panelColumns * arithmetic.group;
  const sumElement = arithmetic.sumType === "float32" ? "f32" : "i32";
  const relays = sink.isLong || usualOf(countOf(sizesOf(depth))) >= LEAST_RELAYED_DEPTH;
  const job: TileJob = {
    k,
    left: buffers[0],
    right: buffers[1],
    bias: plan.hasBias ? buffers.at(-1) : undefined,
    sink,
    arithmetic,
    tile,
    rowStride: rows[rows.length - 1].stride,
    panelSize: countOf([...sizesOf(depth), blockSize]),
    open: isFixed(columns)
      ? undefined
      : { columns: sizeValue(columns), spill: k.scratch(sumElement, tile.rows * tile.panelColumns) },
    relay:
      relays && tile.rows > 2 && tile.lanes > 1
        ? k.scratch(sumElement, tile.rows * tile.panels * tile.panelColumns)
        : undefined,
    walkDepth: depthWalker(k, plan, blockSize, plan.hasTable ? buffers[2] : undefined),
  };
  visitTiles(k, plan, spread, (corner, count) => multiplyTile(job, corner, count));
}
