import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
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
  readonly rowStride: number;
  readonly panelSize: number;
  /** Runs `step` for each group of the depth, with its place in a row and in the packed weights. */
  walkDepth(panel: Value, step: (left: Value, right: Value) => void): void;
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
  const sums = Array.from({ length: tile.rows }, () =>
    firsts.map((first) => k.variable(isAlongDepth ? zero.splat(group) : first)),
  );

  job.walkDepth(corner.panel, (left, right) => {
    const rowStart = corner.left.add(left);
    const loadLeft = (row: number): Value => arithmetic.loadLeft(job.left, rowStart.add(row * job.rowStride), lanes);
    const loadRight = (v: number): Value => {
      const at = Math.floor(starts[v] / panelColumns) * job.panelSize + (starts[v] % panelColumns) * group;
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

  sums.forEach((line, row) => {
    const results = line.map((sum, v) =>
      isAlongDepth ? combineLanes(sum.get(), (a, b) => a.add(b)).add(firsts[v]) : sum.get(),
    );
    job.sink(corner.row.add(row), corner.column, results, columns);
  });
}
