import { constant, type KernelBuffer, type KernelBuilder, type Target, type Value } from "@kernlet/kerngen";
import { type Tensor, tensor } from "@kernlet/tensor-types";
import { planned, produce } from "../../layout/map.ts";
import { leastOf, minus, quotientUp, type Size, times } from "../../sizes/arithmetic.ts";
import { countOf } from "../../sizes/shapes.ts";
import { indexOf, loopInPieces, parallel } from "../../trace/loops.ts";
import { constantOf, constantValue, type FixedOperand, type Operand, remember } from "../../trace/operand.ts";
import type { Sink } from "../../trace/steps.ts";
import type { Trace } from "../../trace/trace.ts";
import { zeroShare } from "../matmul/zero-blocks.ts";

/** The side of the squares in which rows are turned into lanes and back. */
const SIDE = 4;

/** The transpose of four vectors of four lanes. */
function transposed([a, b, c, d]: readonly Value[]): Value[] {
  return [
    [0, 4, 1, 5],
    [2, 6, 3, 7],
  ].flatMap((picks) => {
    const [upper, lower] = [a.shuffle(b, picks), c.shuffle(d, picks)];
    return [upper.shuffle(lower, [0, 1, 4, 5]), upper.shuffle(lower, [2, 3, 6, 7])];
  });
}

/** How many vectors of rows to work on at once: many share the cost of fetching a weight, but must divide the rows well. */
function vectorsFor({ registers, fusedMultiplyAdd }: Target, rows: number): number {
  const most = Math.min(Math.floor(rows / SIDE), fusedMultiplyAdd ? registers - 6 : registers / 2 - 2, 12);
  const cost = (vectors: number): number => Math.ceil(rows / SIDE / vectors) * (Math.max(vectors, 6) + 2);
  return Array.from({ length: most }, (_, i) => most - i).reduce((best, other) =>
    cost(other) < cost(best) ? other : best,
  );
}

/** Whether skipping the zeros of `[columns, depth]` weights saves more than turning the rows into lanes and back costs. */
export function paysToSkipZeros({ lanes }: Target, weights: FixedOperand, rows: number): boolean {
  const [columns, depth] = weights.shape;
  if (lanes !== SIDE || rows < 4 * SIDE || weights.dtype !== "float32" || depth * columns < 64) return false;
  return (1 - zeroShare(weights)) * 1.3 + 2.5 / columns + 4 / depth < 1;
}

function appendNonZeros(line: Float32Array, values: Float32Array, places: Int32Array, start: number): number {
  let count = start;
  for (let place = 0; place < line.length; place++) {
    if (line[place] === 0) continue;
    values[count] = line[place];
    places[count++] = place;
  }
  return count;
}

/** The weights that are not zero, column by column; each one's place in the depth; and where each column starts. */
function compress(weights: FixedOperand): readonly Operand[] {
  return remember([weights], "sparse", () => {
    const [columns, depth] = weights.shape;
    const { data } = constantValue(weights) as Tensor<"float32">;
    const [values, places] = [new Float32Array(data.length), new Int32Array(data.length)];
    const starts = new Int32Array(columns + 1);
    for (let column = 0; column < columns; column++) {
      starts[column + 1] = appendNonZeros(
        data.subarray(column * depth, (column + 1) * depth),
        values,
        places,
        starts[column],
      );
    }
    const count = starts[columns];
    const lists = [
      tensor("float32", [count], values.slice(0, count)),
      tensor("int32", [count], places.slice(0, count)),
    ];
    return [...lists, tensor("int32", [columns + 1], starts)].map(constantOf);
  });
}

interface Plan {
  readonly rows: Size;
  readonly columns: number;
  readonly depth: number;
  /** How many vectors of rows a task takes. */
  readonly vectors: number;
  readonly hasBias: boolean;
}

function writeSparse(
  k: KernelBuilder,
  [source, values, places, starts, firsts]: readonly KernelBuffer[],
  sink: Sink,
  { rows, columns, depth, vectors, hasBias }: Plan,
): void {
  const height = vectors * SIDE;
  const square = Array.from({ length: SIDE }, (_, i) => i);
  const [turned, results] = [depth, columns].map((size) => k.scratch("f32", size * height));
  parallel(k, quotientUp(rows, height), (task) => {
    const top = task.mul(height).min(indexOf(minus(rows, height)));
    k.loop({ to: height, step: SIDE }, (row) =>
      loopInPieces(k, depth, SIDE, (at, count) => {
        const lines = square.map((i) => source.load(top.add(row).add(i).mul(depth).add(at), SIDE, { count }));
        for (const [i, line] of transposed(lines).slice(0, count).entries())
          turned.store(at.add(i).mul(height).add(row), line);
      }),
    );
    k.loop(columns, (column) => {
      const first = (hasBias ? firsts.load(column) : constant("f32", 0)).splat(SIDE);
      const sums = Array.from({ length: vectors }, () => k.variable(first));
      k.loop({ from: starts.load(column), to: starts.load(column.add(1)) }, (entry) => {
        const [line, weight] = [places.load(entry).mul(height), values.load(entry)];
        for (const [v, sum] of sums.entries()) sum.set(turned.load(line.add(v * SIDE), SIDE).mulAdd(weight, sum.get()));
      });
      results.store(
        column.mul(height),
        sums.map((sum) => sum.get()),
      );
    });
    k.loop({ to: height, step: SIDE }, (row) =>
      loopInPieces(k, columns, SIDE, (at, count) => {
        const lines = square.map((i) =>
          results.load(
            at
              .add(Math.min(i, count - 1))
              .mul(height)
              .add(row),
            SIDE,
          ),
        );
        for (const [i, line] of transposed(lines).entries()) sink(top.add(row).add(i), at, [line], count);
      }),
    );
  });
}

/**
 * Multiplies the rows of `input` by constant weights of `[columns, depth]`, skipping their zeros. For that, lanes must
 * run along the rows: each task transposes a few rows into scratch memory, and its results back.
 */
export function multiplySparse(trace: Trace, input: Operand, weights: FixedOperand, bias?: Operand): Operand {
  const [columns, depth] = weights.shape;
  const rows = countOf(input.shape.slice(0, -1));
  const plan = { rows, columns, depth, vectors: vectorsFor(trace.target, leastOf(rows)), hasBias: bias !== undefined };
  return produce(trace, { dtype: "float32", shape: input.shape.with(-1, columns) }, [rows, columns], {
    name: "sparse",
    inputs: [input, ...compress(weights), ...(bias ? [bias] : [])],
    multiplyAdds: times(rows, columns * depth),
    ...planned("f32", writeSparse, plan),
  });
}
