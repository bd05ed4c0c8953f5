import {
  constant,
  type Index,
  type KernelBuffer,
  type KernelBuilder,
  type Value,
  type Variable,
} from "@kernlet/kerngen";
import type { Size } from "../../sizes/arithmetic.ts";
import { indexOf, offsetOf } from "../../trace/loops.ts";
import type { Sink } from "../../trace/steps.ts";
import { combineLanes } from "../reduce.ts";
import type { Arithmetic } from "./arithmetic.ts";
import type { Tile } from "./tiles.ts";

/** Where a tile starts: in the left operand (in groups), among the packed panels, and in the result. */
export interface Corner {
  readonly left: Value;
  readonly panel: Value;
  readonly row: Value;
  readonly column: Value;
  readonly height: number;
  /** Present if the tile may reach past the last row, which is this far down. It then repeats that row. */
  readonly last?: Value;
  /** Present if it is to fetch ahead: how many tiles have used its panel before. */
  readonly turn?: Value;
}

/** What all tiles of one product have in common. */
export interface TileJob {
  readonly k: KernelBuilder;
  readonly left: KernelBuffer;
  readonly right: KernelBuffer;
  readonly bias?: KernelBuffer;
  readonly sink: Sink;
  readonly arithmetic: Arithmetic;
  readonly tile: Tile;
  /** In groups. */
  readonly rowStride: Size;
  readonly panelSize: Size;
  /** Present if the number of columns is open: that number, and room for a tile that reaches past them. */
  readonly open?: { readonly columns: Value; readonly spill: KernelBuffer };
  /** Present if a whole tile goes to the sink by way of memory: room for that. */
  readonly relay?: KernelBuffer;
  /** Runs `step` for each group of the depth, with its place in a row and in the packed weights. */
  walkDepth(panel: Value, step: (left: Value, right: Value) => void): void;
}

function rowOf({ last }: Corner, row: Index): Index {
  return last && row !== 0 ? last.min(row) : row;
}

/** Hands the sink those columns of a tile that exist, by way of memory, since a loop cannot walk registers. */
function sinkSome(
  { k, sink, tile: { lanes } }: TileJob,
  corner: Corner,
  results: readonly Value[][],
  count: Value,
  spill: KernelBuffer,
): void {
  const width = results[0].length * lanes;
  for (const [row, line] of results.entries()) spill.store(row * width, line);
  const whole = count.sub(count.rem(lanes));
  k.loop(corner.height, (row) => {
    const sinkAt = (step: number) => (at: Value) =>
      sink(corner.row.add(rowOf(corner, row)), corner.column.add(at), [spill.load(row.mul(width).add(at), step)], step);
    k.loop({ to: whole, step: lanes }, sinkAt(lanes));
    k.loop({ from: whole, to: count }, sinkAt(1));
  });
}

/**
 * Hands the sink a row at a time, by way of memory. Where a long epilogue needs the sums' registers, V8 would otherwise
 * write them to its stack in every step of the depth.
 */
function sinkByRows(
  { k, sink, tile: { lanes } }: TileJob,
  corner: Corner,
  results: readonly Value[][],
  columns: number,
  relay: KernelBuffer,
): void {
  const width = results[0].length * lanes;
  for (const [row, line] of results.entries()) relay.store(row * width, line);
  k.loop(corner.last?.add(1).min(corner.height) ?? corner.height, (row) => {
    const line = results[0].map((_, v) => relay.load(row.mul(width).add(v * lanes), lanes));
    sink(corner.row.add(row), corner.column, line, columns);
  });
}

/** Sums one tile of `columns` columns over the whole depth, in registers, and hands it to the sink. */
export function multiplyTile(job: TileJob, corner: Corner, columns: number): void {
  const { k, arithmetic, tile } = job;
  const { lanes, panelColumns } = tile;
  const { group, isAlongDepth } = arithmetic;
  const starts = Array.from({ length: Math.ceil(columns / lanes) }, (_, v) => v * lanes);
  const zero = constant(arithmetic.sumType === "float32" ? "f32" : "i32", 0);
  const firsts = starts.map(
    (at) => job.bias?.load(corner.column.add(at), lanes, { count: Math.min(lanes, columns - at) }) ?? zero.splat(lanes),
  );
  const sums = Array.from({ length: corner.height }, () =>
    firsts.map((first) => k.variable(isAlongDepth ? zero.splat(group) : first)),
  );

  const rows = sums.map((_, row) => rowOf(corner, row));

  // A panel's first tiles each bring one vector of every block of the next panel in from memory.
  const ahead = corner.turn
    ?.min(panelColumns / lanes - 1)
    .mul(lanes * group)
    .add(indexOf(job.panelSize));

  job.walkDepth(corner.panel, (left, right) => {
    if (ahead) job.right.prefetch(right.add(ahead));
    const rowStart = corner.left.add(left);
    const loadLeft = (row: number): Value =>
      arithmetic.loadLeft(job.left, rowStart.add(offsetOf([rows[row]], [job.rowStride])), lanes);
    const loadRight = (v: number): Value => {
      const at = offsetOf([Math.floor(starts[v] / panelColumns), starts[v] % panelColumns], [job.panelSize, group]);
      return arithmetic.loadRight(job.right, right.add(at), lanes);
    };
    const accumulate = (row: number, v: number, a: Value, b: Value): void =>
      sums[row][v].set(arithmetic.accumulate(sums[row][v].get(), a, b));
    // The shorter side stays in registers while the other streams past.
    if (starts.length <= corner.height) {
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

  const resultsOf = (line: readonly Variable[]): Value[] =>
    line.map((sum, v) => (isAlongDepth ? combineLanes(sum.get(), (a, b) => a.add(b)).add(firsts[v]) : sum.get()));
  const sinkAll = (): void => {
    if (job.relay) sinkByRows(job, corner, sums.map(resultsOf), columns, job.relay);
    else
      for (const [i, line] of sums.entries())
        job.sink(corner.row.add(rows[i]), corner.column, resultsOf(line), columns);
  };
  if (job.open) {
    const { spill } = job.open;
    const count = job.open.columns.sub(corner.column);
    k.if(count.ge(columns), sinkAll, () => sinkSome(job, corner, sums.map(resultsOf), count, spill));
  } else sinkAll();
}
