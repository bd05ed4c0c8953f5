import type { Value } from "@kernlet/kerngen";
import { checkShape, formatShape, normalizeAxis, stridesOf } from "@kernlet/tensor-types";
import { copyRun } from "../kernels/gather.ts";
import {
  countedFromStart,
  filled,
  type IndexOptions,
  positionsOf,
  requireIndices,
  scatterRows,
} from "../kernels/scatter.ts";
import { sequence } from "../kernels/sequence.ts";
import { copyOf, mapViews } from "../layout/copy.ts";
import { map } from "../layout/map.ts";
import { movedType, requireSingle } from "../layout/moved.ts";
import {
  invalidShape,
  requireIntegers,
  requireRank,
  requireSameType,
  requireShape,
  requireType,
} from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";
import { movement } from "../operator/families.ts";
import { atLeast, minus } from "../sizes/arithmetic.ts";
import { countOf, denseStrides, pinAll, showShape } from "../sizes/shapes.ts";
import { coordinatesOf, indexOf, offsetOf, parallelRows, sizeValue } from "../trace/loops.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { denseOf, viewOf } from "../trace/views.ts";

/**
 * Adds `updates` into zeros of `shape`, at the leading coordinates that lie along the last axis of `indices`.
 * It adds the stored numbers, whatever their quantization.
 */
export const scatterNd = defineOperator(
  "scatterNd",
  ["indices", "updates", "shape:ints"],
  (trace, [indices, updates, shape], options: IndexOptions) => {
    requireType("the updates", updates, "float32", "float64", "integer", "bool");
    requireRank("the indices", indices, 1, Infinity);
    const depth = indices.shape[indices.shape.length - 1];
    if (depth > shape.length) throw invalidShape(`${depth} coordinates do not fit ${formatShape(shape)}`);
    const output = filled(trace, { dtype: updates.dtype, shape: checkShape(shape) }, 0);
    requireShape("the updates", updates, [...indices.shape.slice(0, -1), ...shape.slice(depth)]);
    const add = (held: Value, update: Value): Value => (held.element === "bool" ? held.or(update) : held.add(update));
    return scatterRows(trace, output, positionsOf(trace, indices, shape.slice(0, depth), options), updates, add);
  },
  { options: ["fromEnd"] },
);

/** A tensor of `shape` with `values`, or one value, at the coordinates in the rows of `indices`, and else `fallback`. */
export const sparseToDense = defineOperator(
  "sparseToDense",
  ["indices", "shape:ints", "values", "fallback"],
  (trace, [indices, shape, values, fallback], options: IndexOptions) => {
    requireSameType([values, fallback]);
    requireSingle("the fallback", fallback);
    const [count = 1] = indices.shape;
    const rows = indices.shape.length < 2 ? reshaped(indices, [count, 1]) : indices;
    requireShape("the indices", rows, [count, shape.length]);
    const updates = values.shape.length === 0 ? filled(trace, movedType(values, [count]), values) : values;
    requireShape("the values", updates, [count]);
    const output = filled(trace, movedType(values, shape), fallback);
    return scatterRows(trace, output, positionsOf(trace, rows, shape, options), updates, (_, update) => update);
  },
  { options: ["fromEnd"] },
);

/** The options of {@link oneHot}. */
export interface OneHotOptions extends IndexOptions {
  /** Where the new axis goes: last by default. */
  readonly axis?: number;
}

/** Turns each index into `depth` elements: `on` at that index, if it is among them, and `off` at the others. */
export const oneHot = movement(
  "oneHot",
  ["indices", "depth:ints", "on", "off"],
  (trace, [indices, depth, on, off], options: OneHotOptions) => {
    requireType("the indices", indices, "int32", "int64");
    requireIntegers("the depth", depth, 1, 0);
    requireSameType([on, off]);
    for (const value of [on, off]) requireSingle("each value", value);
    const axis = normalizeAxis(options.axis ?? -1, indices.shape.length + 1);
    const inputs = [
      reshaped(indices, indices.shape.toSpliced(axis, 0, 1)),
      reshaped(sequence(trace, indices.dtype, depth[0]), [...depth, ...indices.shape.slice(axis).fill(1)]),
      reshaped(on, []),
      reshaped(off, []),
    ];
    return map(trace, inputs, movedType(on, []), (index, place, hot, cold) =>
      (options.fromEnd ? countedFromStart(index, depth[0]) : index).eq(place).select(hot, cold),
    );
  },
  { options: ["axis", "fromEnd"] },
);

/** The input with `update` written over the block at `begin`, which is first moved as little as will make it fit. */
export const updateSlice = defineOpenOperator(
  "updateSlice",
  ["input", "update", "begin"],
  (trace, [input, update, begin]) => {
    const rank = input.shape.length;
    requireSameType([input, update]);
    requireRank("the update", update, rank);
    requireIndices("begin", begin);
    requireShape("begin", begin, [rank]);
    const slack = input.shape.map((size, axis) => minus(size, update.shape[axis]));
    if (slack.some((room) => !atLeast(room, 0))) {
      throw invalidShape(`an update of ${showShape(update.shape)} does not fit ${showShape(input.shape)}`);
    }
    const lastPartial = slack.findLastIndex((room) => room !== 0);
    if (lastPartial < 0) return update;
    if (update.shape.includes(0)) return input;
    const [outer, run] = [update.shape.slice(0, lastPartial), countOf(update.shape.slice(lastPartial))];
    const strides = denseStrides(input.shape);
    const output = copyOf(trace, denseOf(input));
    trace.kernel({
      name: "updateSlice",
      inputs: [update, begin],
      outputs: [output],
      build(k, [source, wanted, result]) {
        const corner = slack.map((room, axis) =>
          wanted.load(axis).max(0).min(sizeValue(room).to(wanted.wideElement)).to("i32"),
        );
        parallelRows(k, trace.target, countOf(outer), run, (task, inPieces) => {
          const start = offsetOf(corner, strides).add(offsetOf(coordinatesOf(task, outer), strides));
          copyRun(k, trace.target, [source, task.mul(indexOf(run))], [result, start], run, inPieces);
        });
      },
    });
    return output;
  },
);

function writeDiagonals(trace: Trace, matrices: Operand, diagonals: Operand): Operand {
  const strides = stridesOf(pinAll(matrices.shape)).slice(0, -1);
  const diagonalStrides = strides.with(-1, strides[strides.length - 1] + 1);
  mapViews(trace, diagonals.shape, [viewOf(diagonals)], viewOf(matrices, diagonalStrides));
  return matrices;
}

/** Makes a square matrix of each vector along the last axis: its stored numbers on the diagonal, and zeros around. */
export const diagonalMatrix = defineOperator("diagonalMatrix", ["diagonals"], (trace, [diagonals]) => {
  requireRank("the diagonals", diagonals, 1, Infinity);
  const { dtype, shape } = diagonals;
  return writeDiagonals(trace, filled(trace, { dtype, shape: [...shape, ...shape.slice(-1)] }, 0), diagonals);
});

/** Replaces the main diagonal of each matrix in the last two axes. */
export const setDiagonal = defineOperator("setDiagonal", ["input", "diagonals"], (trace, [input, diagonals]) => {
  requireRank("the input", input, 2, Infinity);
  requireSameType([input, diagonals]);
  requireShape("the diagonals", diagonals, [...input.shape.slice(0, -2), Math.min(...input.shape.slice(-2))]);
  return writeDiagonals(trace, copyOf(trace, denseOf(input)), diagonals);
});
