import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { elementCount, type Shape, stridesOf, typeInfo } from "@kernlet/tensor-types";
import { map, produce } from "../../layout/map.ts";
import { permute } from "../../layout/permute.ts";
import { coordinatesOf, loopOver, offsetOf } from "../../trace/emit.ts";
import { isConstant, type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { type Axis, mergeAxes } from "../../trace/views.ts";
import { type Arithmetic, alongDepth, arithmeticFor } from "./arithmetic.ts";
import { type Corner, multiplyTile, type TileJob } from "./multiply-tile.ts";
import { chooseTile, type Tile } from "./tiles.ts";
import { type Matrices, packPanels } from "./weights.ts";
import { withoutZeroBlocks, zeroShare } from "./zero-blocks.ts";

/** A dimension along which whole products repeat, with its strides. */
export interface Batch {
  readonly size: number;
  /** In elements of the left operand. */
  readonly left: number;
  /** In matrices of the right one. */
  readonly right: number;
  /** In rows and columns of the result. */
  readonly row: number;
  readonly column: number;
}

/**
 * Matrix products whose left rows are strided patterns in a tensor. A convolution is one: its rows are the output's
 * pixels and its depth is the window.
 */
export interface Product {
  readonly left: Operand;
  /** Where each row starts. */
  readonly rows: readonly Axis[];
  /** Where a row's elements lie from its start: the taps, then their channels rounded up to whole groups. */
  readonly depth: readonly Axis[];
  readonly right: Matrices;
  /** The first value of each column's sum. */
  readonly bias?: Operand;
  readonly batches: readonly Batch[];
  readonly shape: Shape;
}

/** How a product is cut into tiles. Strides count groups, not elements. */
interface Plan {
  readonly arithmetic: Arithmetic;
  readonly tile: Tile;
  readonly batches: readonly Batch[];
  /** Tiles lie along the last of these. */
  readonly rows: readonly Axis[];
  readonly depth: readonly Axis[];
  readonly columns: number;
  readonly panels: number;
}

function sizesOf(axes: readonly { readonly size: number }[]): number[] {
  return axes.map(({ size }) => size);
}

function stridesIn(axes: readonly Axis[]): number[] {
  return axes.map(({ stride }) => stride);
}

/** Whether some axes visit places that are all `stride` apart. */
function isRun(axes: readonly Axis[], stride: number): boolean {
  const [only, ...others] = mergeAxes(axes);
  return others.length === 0 && (only.size === 1 || only.stride === stride);
}

function planProduct({ target }: Trace, { left, right: { columns, channels }, ...layout }: Product): Plan {
  const isNarrow = left.dtype === "float32" && target.lanes > 1 && columns <= 2 && channels % 4 === 0;
  const arithmetic = isNarrow ? alongDepth(target, 4) : arithmeticFor(target, left);
  const { group } = arithmetic;
  const inGroups = ({ size, stride }: Axis): Axis => ({ size, stride: Math.floor(stride / group) });
  const rows = mergeAxes(layout.rows).map(inGroups);
  const depth = mergeAxes(layout.depth).map((axis, i, all) =>
    i === all.length - 1 ? { ...axis, size: axis.size / group } : inGroups(axis),
  );
  const tile = chooseTile(
    isNarrow ? { ...target, lanes: 1 } : target,
    rows[rows.length - 1].size,
    columns,
    arithmetic.temporaries,
  );
  const batches = layout.batches.map((batch) => ({ ...batch, left: batch.left / group }));
  return { arithmetic, tile, batches, rows, depth, columns, panels: Math.ceil(columns / tile.panelColumns) };
}

function cornerOf(
  { tile, batches, rows, panels }: Plan,
  batch: readonly Value[],
  rowTile: readonly Value[],
  columnTile: Value,
): Corner {
  const along = (stride: keyof Batch): Value =>
    offsetOf(
      batch,
      batches.map((axis) => axis[stride]),
    );
  const { size } = rows[rows.length - 1];
  // The last tile of a line starts early and repeats a few rows, which saves a second copy of the code.
  const first = rowTile[rows.length - 1].mul(tile.rows);
  const row = rowTile.with(-1, size % tile.rows ? first.min(size - tile.rows) : first);
  const panel = columnTile.mul(tile.panels);
  return {
    left: along("left").add(offsetOf(row, stridesIn(rows))),
    panel: along("right").mul(panels).add(panel),
    row: along("row").add(offsetOf(row, stridesOf(sizesOf(rows)))),
    column: along("column").add(panel.mul(tile.panelColumns)),
  };
}

function visitTiles(
  k: KernelBuilder,
  plan: Plan,
  rowsOutside: boolean,
  visit: (corner: Corner, columns: number) => void,
): void {
  const { tile, batches, rows, columns } = plan;
  const width = tile.panels * tile.panelColumns;
  const [whole, rest] = [Math.floor(columns / width), columns % width];
  const rowTiles = sizesOf(rows).with(-1, Math.ceil(rows[rows.length - 1].size / tile.rows));
  const sizes = [...sizesOf(batches), ...(rowsOutside ? rowTiles : [Math.ceil(columns / width)])];
  k.parallel(elementCount(sizes), (task) => {
    const coordinates = coordinatesOf(task, sizes);
    const [batch, own] = [coordinates.slice(0, batches.length), coordinates.slice(batches.length)];
    if (rowsOutside) {
      k.loop(whole, (columnTile) => visit(cornerOf(plan, batch, own, columnTile), width));
      if (rest) visit(cornerOf(plan, batch, own, constant("i32", whole)), rest);
      return;
    }
    const strip = (count: number) => (): void =>
      loopOver(k, rowTiles, (rowTile) => visit(cornerOf(plan, batch, rowTile, own[0]), count));
    if (rest && whole) k.if(own[0].lt(whole), strip(width), strip(rest));
    else strip(rest || width)();
  });
}

/** Visits every block of a panel, or with a table, those that it lists. */
function depthWalker(
  k: KernelBuilder,
  { depth, panels }: Plan,
  blockSize: number,
  table?: KernelBuffer,
): TileJob["walkDepth"] {
  if (table) {
    return (panel, step) =>
      k.loop({ from: table.load(panel), to: table.load(panel.add(1)) }, (block) => {
        step(table.load(block.add(panels + 1)), block.mul(blockSize));
      });
  }
  const packedStrides = stridesOf([panels, ...sizesOf(depth), blockSize]);
  return (panel, step) =>
    loopOver(k, sizesOf(depth), (position) => {
      step(offsetOf(position, stridesIn(depth)), offsetOf([panel, ...position], packedStrides));
    });
}

/**
 * A few rows against a matrix that comes anew with each run, as the transpose of the opposite product. That reads the
 * matrix in place and packs the rows, where packing the matrix would take longer than multiplying.
 */
function multiplySwapped(trace: Trace, product: Product): Operand | undefined {
  const { left, right, bias, batches, shape } = product;
  const { operand, count, taps, channels, columns, transposed } = right;
  const rows = elementCount(shape) / columns;
  const isPlain = transposed && count * taps === 1 && batches.length === 0 && isRun(product.rows, channels);
  const pays = !isConstant(operand) && rows > 0 && 4 * rows * (channels + columns) < channels * columns;
  if (left.dtype !== "float32" || !isPlain || !pays) return undefined;
  const turned = multiplyTiles(trace, {
    left: operand,
    rows: [{ size: columns, stride: channels }],
    depth: [{ size: channels, stride: 1 }],
    right: { ...right, operand: left, columns: rows },
    batches: [],
    shape: [columns, rows],
  });
  const sums = reshaped(permute(trace, turned, [1, 0]), shape);
  return bias ? map(trace, [sums, bias], sums, (sum, first) => sum.add(first)) : sums;
}

/** Adds the kernels of a {@link Product}: float32 from float32, and int32 from integers. */
export function multiply(trace: Trace, product: Product): Operand {
  return multiplySwapped(trace, product) ?? multiplyTiles(trace, product);
}

function multiplyTiles(trace: Trace, product: Product): Operand {
  const { left, right, bias, batches, shape } = product;
  const plan = planProduct(trace, product);
  const { arithmetic, tile, rows, depth, columns } = plan;
  const blockSize = tile.panelColumns * arithmetic.group;
  const dense = packPanels(trace, right, tile.panelColumns, arithmetic.group);
  const maySkip = tile.panels === 1 && right.count === 1 && right.taps === 1 && zeroShare(right.operand) > 0.5;
  const [packed = dense, table] = maySkip ? withoutZeroBlocks(dense, blockSize) : [];
  const allColumns = batches.reduce((sum, { size, column }) => sum + (size - 1) * column, columns);
  // The operand that the inner loop walks again and again should be the smaller one, to stay in cache.
  const rowsOutside =
    elementCount(sizesOf(rows)) * typeInfo(left.dtype).bytes >= columns * typeInfo(packed.dtype).bytes;

  return produce(trace, { dtype: arithmetic.sumType, shape }, [elementCount(shape) / allColumns, allColumns], {
    name: "matmul",
    inputs: [left, packed, table, bias].filter((operand) => operand !== undefined),
    multiplyAdds: elementCount(shape) * right.taps * right.channels,
    recipe: { result: arithmetic.sumType === "float32" ? "f32" : "i32", settings: [plan, rowsOutside, !table, !bias] },
    build(k, buffers, sink) {
      const job: TileJob = {
        k,
        left: buffers[0],
        right: buffers[1],
        bias: bias && buffers.at(-1),
        sink,
        arithmetic,
        tile,
        rowStride: rows[rows.length - 1].stride,
        panelSize: elementCount(sizesOf(depth)) * blockSize,
        walkDepth: depthWalker(k, plan, blockSize, table && buffers[2]),
      };
      visitTiles(k, plan, rowsOutside, (corner, count) => multiplyTile(job, corner, count));
    },
  });
}
