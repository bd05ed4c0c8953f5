import { normalizeAxis } from "@kernlet/tensor-types";
import { check } from "../kernels/check.ts";
import { gatherRuns } from "../kernels/gather.ts";
import { requireIndices } from "../kernels/scatter.ts";
import { copyStrided } from "../layout/copy.ts";
import { permute } from "../layout/permute.ts";
import { invalidArgument, requireShape } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { movement } from "../operator/families.ts";
import { minus, times } from "../sizes/arithmetic.ts";
import { denseStrides, positionOf, showShape } from "../sizes/shapes.ts";
import { offsetOf, sizeValue } from "../trace/loops.ts";

/** Reorders the axes: axis `i` of the result is axis `order[i]` of the input. Without an order, it reverses them. */
export const transpose = movement("transpose", ["input", "order:ints?"], (trace, [input, order]) => {
  const rank = input.shape.length;
  const axes = order?.map((axis) => normalizeAxis(axis, rank)) ?? input.shape.map((_, axis) => rank - 1 - axis);
  if (axes.length !== rank || new Set(axes).size !== rank) {
    throw invalidArgument(`[${order}] is no order of the axes of ${showShape(input.shape)}`);
  }
  return permute(trace, input, axes);
});

/** Reverses the order of the elements along some axes, or along all. */
export const reverse = movement("reverse", ["input", "axes:ints?"], (trace, [input, given]) => {
  const { shape } = input;
  const axes = given?.map((axis) => normalizeAxis(axis, shape.length)) ?? [...shape.keys()];
  const dense = denseStrides(shape);
  const strides = dense.map((stride, axis) => (axes.includes(axis) ? times(stride, -1) : stride));
  const offset = positionOf(
    shape.map((size, axis) => (axes.includes(axis) ? minus(size, 1) : 0)),
    dense,
  );
  return copyStrided(trace, input, shape, strides, offset);
});

/** The options of {@link reverseSequence}. */
export interface ReverseSequenceOptions {
  /** The axis to reverse along: 1 by default. */
  readonly axis?: number;
  /** The axis that `lengths` runs along: 0 by default. */
  readonly batchAxis?: number;
}

/** Reverses the first `lengths[i]` elements of each sequence `i` of a batch, and leaves the rest in place. */
export const reverseSequence = defineOpenOperator(
  "reverseSequence",
  ["input", "lengths"],
  (trace, [input, lengths], options: ReverseSequenceOptions) => {
    const { shape } = input;
    const [axis, batchAxis] = [options.axis ?? 1, options.batchAxis ?? 0].map((at) => normalizeAxis(at, shape.length));
    if (axis === batchAxis) throw invalidArgument(`axis ${axis} cannot hold both the sequences and the batch`);
    requireIndices("the lengths", lengths);
    requireShape("the lengths", lengths, [shape[batchAxis]]);
    check(
      trace,
      lengths,
      (length) => length.lt(0).or(length.gt(sizeValue(shape[axis]).to(length.element))),
      {
        code: "IndexOutOfRange",
        message: "length {} does not fit an axis of size {}",
      },
      [shape[axis]],
    );
    return gatherRuns(trace, [input, lengths], shape.slice(0, Math.max(axis, batchAxis) + 1), shape, (at, ends) => {
      const mirrored = ends.load(at[batchAxis]).to("i32").sub(1).sub(at[axis]);
      return offsetOf(at.with(axis, mirrored.lt(0).select(at[axis], mirrored)), denseStrides(shape));
    });
  },
  { options: ["axis", "batchAxis"] },
);
