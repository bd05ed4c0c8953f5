import { elementCount, formatShape, normalizeAxis, type Shape } from "@kernlet/tensor-types";
import { movedType } from "../layout/moved.ts";
import { invalidShape, requireIntegers } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { type Operand, reshaped } from "../trace/operand.ts";

function underShape(input: Operand, shape: Shape): Operand {
  return { ...reshaped(input, shape), ...movedType(input, shape) };
}

/** The input as it is. */
export const identity = defineOperator("identity", ["input"], (_, [input]) => input);

/** The same elements under another shape, in which one size may be -1 for whatever is left. */
export const reshape = defineOperator("reshape", ["input", "shape:ints"], (_, [input, shape]) => {
  const unknown = shape.indexOf(-1);
  if (unknown < 0) return underShape(input, shape);
  // Where the tensor is empty, the sizes that are not 0 decide.
  const count = (sizes: readonly number[]): number =>
    elementCount(sizes.filter((size) => size > 0 || !shape.includes(0)));
  const rest = Math.floor(count(input.shape) / count(shape.with(unknown, 1)));
  const sizes = shape.with(unknown, rest);
  if (sizes.some((size) => size < 0) || elementCount(sizes) !== elementCount(input.shape)) {
    throw invalidShape(`cannot reshape ${formatShape(input.shape)} to ${formatShape(shape)}`);
  }
  return underShape(input, sizes);
});

/** Removes the given axes of size 1, or all of them. */
export const squeeze = defineOperator(
  "squeeze",
  ["input"],
  (_, [input], { axes = [] }: { readonly axes?: readonly number[] }) => {
    const { shape } = input;
    const removed = axes.map((axis) => normalizeAxis(axis, shape.length));
    const wide = removed.find((axis) => shape[axis] !== 1);
    if (wide !== undefined) throw invalidShape(`cannot squeeze axis ${wide} of ${formatShape(shape)}`);
    return underShape(
      input,
      shape.filter((size, axis) => (axes.length > 0 ? !removed.includes(axis) : size !== 1)),
    );
  },
);

/** Inserts an axis of size 1, so that it is axis `axis` of the result. */
export const expandDims = defineOperator("expandDims", ["input", "axis:ints"], (_, [input, axis]) => {
  requireIntegers("the axis", axis, 1);
  return underShape(input, input.shape.toSpliced(normalizeAxis(axis[0], input.shape.length + 1), 0, 1));
});
