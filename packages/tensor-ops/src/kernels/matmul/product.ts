import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { elementCount, type Shape, typeInfo } from "@kernlet/tensor-types";
import { coordinatesOf, loopOver, offsetOf } from "../../trace/emit.ts";
import type { Operand } from "../../trace/operand.ts";
import type { Sink } from "../../trace/steps.ts";
import type { Trace } from "../../trace/trace.ts";
import { type Axis, axesOf, mergeAxes } from "../../trace/views.ts";
import { produce } from "../map.ts";
import { type Arithmetic, arithmeticFor } from "./arithmetic.ts";
import { chooseTile, type Tile } from "./tiles.ts";
import { type Matrices, packPanels } from "./weights.ts";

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

interface Job {
  readonly k: KernelBuilder;
  readonly left: KernelBuffer;
  readonly right: KernelBuffer;
  readonly bias?: KernelBuffer;
  readonly sink: Sink;
  readonly arithmetic: Arithmetic;
  readonly tile: Tile;
  /** These two count groups, not elements. */
  readonly rowStride: number;
  readonly depth: readonly Axis[];
  readonly panelSize: number;
}

/** Where a tile starts in each operand and in the result. */
interface Corner {
  readonly left: Value;
  readonly right: Value;
  readonly row: Value;
  readonly column: Value;
}

function sizesOf(axes: readonly { readonly size: number }[]): number[] {
  return axes.map(({ size }) => size);
}

function multiplyTile(job: Job, corner: Corner, columns: number): void {
  const { k, arithmetic, tile, depth } = job;
  const { lanes, panelColumns } = tile;
  const starts = Array.from({ length: Math.ceil(columns / lanes) }, (_, v) => v * lanes);
  const zero = constant(arithmetic.sumType === "float32" ? "f32" : "i32", 0, lanes);
  const firsts = starts.map(
    (at) => job.bias?.load(corner.column.add(at), lanes, { count: Math.min(lanes, columns - at) }) ?? zero,
  );
  const sums = Array.from({ length: tile.rows }, () => firsts.map((first) => k.variable(first)));

  const packedStrides = axesOf([...sizesOf(depth), panelColumns * arithmetic.group]).map(({ stride }) => stride);
  loopOver(k, sizesOf(depth), (position) => {
    const left = corner.left.add(
      offsetOf(
        position,
        depth.map(({ stride }) => stride),
      ),
    );
    const right = corner.right.add(offsetOf(position, packedStrides));
    const loadLeft = (row: number): Value => arithmetic.loadLeft(job.left, left.add(row * job.rowStride), lanes);
    const loadRight = (v: number): Value => {
      const at = Math.floor(starts[v] / panelColumns) * job.panelSize + (starts[v] % panelColumns) * arithmetic.group;
      return arithmetic.loadRight(job.right, right.add(at), lanes);
    };
    const accumulate = (row: number, v: number, a: Value, b: Value): void =>
      sums[row][v].set(arithmetic.accumulate(sums[row][v].get(), a, b));
    // The shorter side stays in registers while the other streams past.
    if (starts.length <= tile.rows) {
      const weights = starts.map((_, v) => loadRight(v));
      sums.forEach((_, row) => {
        const input = loadLeft(row);
        for (const [v, weight] of weights.entries()) accumulate(row, v, input, weight);
      });
    } else {
      const inputs = sums.map((_, row) => loadLeft(row));
      starts.forEach((_, v) => {
        const weight = loadRight(v);
        for (const [row, input] of inputs.entries()) accumulate(row, v, input, weight);
      });
    }
  });
  for (const [row, line] of sums.entries())
    job.sink(
      corner.row.add(row),
      corner.column,
      line.map((sum) => sum.get()),
      columns,
    );
}

/** Adds the kernel of a {@link Product}: float32 from float32, and int32 from int16. */
export function multiply(trace: Trace, { left, right, bias, batches, shape, ...layout }: Product): Operand {
  const arithmetic = arithmeticFor(trace.target, left);
  const { group } = arithmetic;
  const inGroups = ({ size, stride }: Axis): Axis => ({ size, stride: Math.floor(stride / group) });
  const rowAxes = mergeAxes(layout.rows).map(inGroups);
  const line = rowAxes.pop() as Axis;
  const depth = mergeAxes(layout.depth).map((axis, i, all) =>
    i === all.length - 1 ? { ...axis, size: axis.size / group } : inGroups(axis),
  );

  const { columns } = right;
  const tile = chooseTile(trace.target, line.size, columns, arithmetic.temporaries);
  const packed = packPanels(trace, right, tile.panelColumns, group);
  const [, panels, panelSize] = packed.shape;
  const tileColumns = tile.panels * tile.panelColumns;
  const wholeTiles = Math.floor(columns / tileColumns);
  const rowTiles = [...sizesOf(rowAxes), Math.ceil(line.size / tile.rows)];
  const rows = elementCount(sizesOf(layout.rows));
  const allColumns = batches.reduce((sum, { size, column }) => sum + (size - 1) * column, columns);

  return produce(trace, { dtype: arithmetic.sumType, shape }, [elementCount(shape) / allColumns, allColumns], {
    name: "matmul",
    inputs: bias ? [left, packed, bias] : [left, packed],
    multiplyAdds: elementCount(shape) * right.taps * right.channels,
    build(k, buffers, sink) {
      const job: Job = {
        k,
        left: buffers[0],
        right: buffers[1],
        bias: buffers[2],
        sink,
        arithmetic,
        tile,
        rowStride: line.stride,
        depth,
        panelSize,
      };
      const cornerOf = (batch: readonly Value[], rowTile: readonly Value[], columnTile: Value): Corner => {
        const along = (stride: keyof Batch): Value =>
          offsetOf(
            batch,
            batches.map((axis) => axis[stride] / (stride === "left" ? group : 1)),
          );
        // The last tile of a line starts early and repeats a few rows, which saves a second copy of the code.
        const first = rowTile[rowAxes.length].mul(tile.rows);
        const row = [...rowTile.slice(0, -1), line.size % tile.rows ? first.min(line.size - tile.rows) : first];
        const lines = [...rowAxes, line];
        return {
          left: along("left").add(
            offsetOf(
              row,
              lines.map(({ stride }) => stride),
            ),
          ),
          right: along("right")
            .mul(panels * panelSize)
            .add(columnTile.mul(tile.panels * panelSize)),
          row: along("row").add(
            offsetOf(
              row,
              axesOf(sizesOf(lines)).map(({ stride }) => stride),
            ),
          ),
          column: along("column").add(columnTile.mul(tileColumns)),
        };
      };
      const runTasks = (own: readonly number[], body: (batch: Value[], own: Value[]) => void): void => {
        const sizes = [...sizesOf(batches), ...own];
        k.parallel(elementCount(sizes), (task) => {
          const coordinates = coordinatesOf(task, sizes);
          body(coordinates.slice(0, batches.length), coordinates.slice(batches.length));
        });
      };
      const rest = columns % tileColumns;

      // The operand that the inner loop walks again and again should be the smaller one, to stay in cache.
      if (rows * typeInfo(left.dtype).bytes >= columns * typeInfo(packed.dtype).bytes) {
        runTasks(rowTiles, (batch, rowTile) => {
          k.loop(wholeTiles, (columnTile) => multiplyTile(job, cornerOf(batch, rowTile, columnTile), tileColumns));
          if (rest) multiplyTile(job, cornerOf(batch, rowTile, constant("i32", wholeTiles)), rest);
        });
      } else {
        runTasks([Math.ceil(columns / tileColumns)], (batch, [columnTile]) => {
          const strip = (width: number) => (): void =>
            loopOver(k, rowTiles, (rowTile) => multiplyTile(job, cornerOf(batch, rowTile, columnTile), width));
          if (rest && wholeTiles) k.if(columnTile.lt(wholeTiles), strip(tileColumns), strip(rest));
          else strip(rest || tileColumns)();
        });
      }
    },
  });
}
