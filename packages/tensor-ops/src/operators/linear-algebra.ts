import { constant, type Index, type Value } from "@kernlet/kerngen";
import { tensor } from "@kernlet/tensor-types";
import { sequence } from "../kernels/sequence.ts";
import { map } from "../layout/map.ts";
import { requireSingle, zeroOf } from "../layout/moved.ts";
import { withVectorsAsMatrices } from "../layout/vectors.ts";
import { invalidShape, requireRank, requireSameType, requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { movement } from "../operator/families.ts";
import { equal } from "../sizes/arithmetic.ts";
import { broadcast, countOf, repeatingStrides, showShape } from "../sizes/shapes.ts";
import { coordinatesOf, indexOf, offsetOf, parallel, parallelRows } from "../trace/loops.ts";
import { constantOf, newOperand, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import type { MatmulOptions } from "./matrices.ts";

/**
 * Keeps what lies on or above a diagonal of each matrix in the last two axes, or with `lower` on or below it, and makes
 * the rest 0. The diagonal is the main one, or that which is `shift` columns to its right.
 */
export const triangle = movement(
  "triangle",
  ["input", "shift?"],
  (trace, [input, shift = constantOf(tensor("int64", [], [0]))], { lower }: { readonly lower?: boolean }) => {
    requireRank("the input", input, 2, Infinity);
    requireType("the shift", shift, "int32", "int64");
    requireSingle("the shift", shift);
    const [rows, columns] = input.shape.slice(-2).map((size) => sequence(trace, "int32", size));
    const near = map(trace, [reshaped(shift, [])], { dtype: "int32" }, (x) =>
      x
        .max(1 - 2 ** 31)
        .min(2 ** 31 - 1)
        .to("i32"),
    );
    return map(trace, [input, reshaped(rows, [...rows.shape, 1]), columns, near], input, (x, row, column, diagonal) =>
      column
        .sub(row)
        [lower ? "le" : "ge"](diagonal)
        .select(x, constant(x.element, zeroOf(input))),
    );
  },
  { options: ["lower"] },
);

type Transposes = Pick<MatmulOptions, "transposeA" | "transposeB">;

function multiplyPlainly(trace: Trace, a: Operand, b: Operand, { transposeA, transposeB }: Transposes): Operand {
  for (const input of [a, b]) requireRank("each input", input, 2, Infinity);
  const lastTwo = <T>(list: readonly T[], swapped?: boolean): T[] =>
    swapped ? list.slice(-2).reverse() : list.slice(-2);
  const [[rows, depth], [height, columns]] = [lastTwo(a.shape, transposeA), lastTwo(b.shape, transposeB)];
  if (!equal(depth, height)) {
    throw invalidShape(`the inner dimensions of ${showShape(a.shape)} and ${showShape(b.shape)} differ`);
  }
  const stack = broadcast(a.shape.slice(0, -2), b.shape.slice(0, -2));
  const output = newOperand({ dtype: a.dtype, shape: [...stack, rows, columns] });
  const [stridesA, stridesB] = [a, b].map(({ shape }) => repeatingStrides(shape, [...stack, ...shape.slice(-2)]));
  trace.kernel({
    name: "plainMatmul",
    inputs: [a, b],
    outputs: [output],
    build(k, [left, right, result]) {
      parallelRows(k, trace.target, countOf([...stack, rows]), columns, (task, inPieces) => {
        const coordinates = coordinatesOf(task, [...stack, rows]);
        const [matrix, row] = [coordinates.slice(0, -1), coordinates[stack.length]];
        inPieces(1, (column) => {
          const sum = k.variable(constant(result.wideElement, 0));
          k.loop(indexOf(depth), (at) => {
            const x = left.load(offsetOf([...matrix, ...lastTwo([row, at], transposeA)], stridesA));
            const y = right.load(offsetOf([...matrix, ...lastTwo([at, column], transposeB)], stridesB));
            sum.set(sum.get().add(x.mul(y)));
          });
          result.store(task.mul(indexOf(columns)).add(column), sum.get());
        });
      });
    },
  });
  return output;
}

/** `matmul` of vectors or matrices, for float64 and for integers, which wrap. It is not tuned. */
export const plainMatmul = defineOpenOperator(
  "plainMatmul",
  ["a", "b"],
  (trace, [a, b], options: Transposes) => {
    requireSameType([a, b]);
    requireType("each input", a, "float64", "integer");
    return withVectorsAsMatrices(a, b, options, (left, right) => multiplyPlainly(trace, left, right, options));
  },
  { options: ["transposeA", "transposeB"] },
);

/** The determinant of each square matrix in the last two axes, by elimination in float64. */
export const determinant = defineOpenOperator("determinant", ["input"], (trace, [input]) => {
  requireType("the input", input, "float32", "float64");
  requireRank("the input", input, 2, Infinity);
  const [stack, side] = [input.shape.slice(0, -2), input.shape[input.shape.length - 1]];
  requireShape("the input", input, [...stack, side, side]);
  const output = newOperand({ dtype: input.dtype, shape: stack });
  trace.kernel({
    name: "determinant",
    inputs: [input],
    outputs: [newOperand({ dtype: "float64", shape: input.shape }), output],
    build(k, [source, work, result]) {
      const size = indexOf(side);
      parallel(k, countOf(stack), (matrix) => {
        const place = (row: Index, column: Index): Value => matrix.mul(size).add(row).mul(size).add(column);
        const at = (row: Index, column: Index): Value => work.load(place(row, column));
        k.loop(indexOf(countOf([side, side])), (i) => work.store(place(0, i), source.load(place(0, i)).to("f64")));
        const product = k.variable(constant("f64", 1));
        k.loop(size, (step) => {
          const [rest, below] = [
            { from: step, to: size },
            { from: step.add(1), to: size },
          ];
          const best = k.variable(step);
          k.loop(below, (row) => best.set(at(row, step).abs().gt(at(best.get(), step).abs()).select(row, best.get())));
          k.loop(rest, (column) => {
            const [upper, lower] = [at(step, column), at(best.get(), column)];
            work.store(place(step, column), lower);
            work.store(place(best.get(), column), upper);
          });
          const pivot = at(step, step);
          product.set(product.get().mul(best.get().eq(step).select(pivot, pivot.neg())));
          k.loop(below, (row) => {
            const factor = pivot.eq(0).select(pivot, at(row, step).div(pivot));
            k.loop(below, (column) =>
              work.store(place(row, column), at(row, column).sub(factor.mul(at(step, column)))),
            );
          });
        });
        result.store(matrix, product.get().to(result.element));
      });
    },
  });
  return output;
});
