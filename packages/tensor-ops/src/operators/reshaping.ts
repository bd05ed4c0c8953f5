import { elementCount, formatShape, normalizeAxis } from "@kernlet/tensor-types";
import { invalidShape } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { reshaped } from "../trace/operand.ts";

/** The input as it is. */
export const identity = defineOperator("identity", ["input"], (_, [input]) => input);

/** The same elements under another shape, in which one size may be -1 for whatever is left. */
export const reshape = defineOperator("reshape", ["input", "shape:ints"], (_, [input, shape]) => {
  const unknown = shape.indexOf(-1);
  if (unknown < 0) return reshaped(input, shape);
  // Where the tensor is empty, the sizes that are not 0 decide.
  const count = (sizes: readonly number[]): number =>
    elementCount(sizes.filter((size) => size > 0 || !shape.includes(0)));
  const rest = count(input.shape) / count(shape.with(unknown, 1));
  if (shape.lastIndexOf(-1) !== unknown || !Number.isInteger(rest)) {
    throw invalidShape(`cannot reshape ${formatShape(input.shape)} to ${formatShape(shape)}`);
  }
  return reshaped(input, shape.with(unknown, rest));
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
    return reshaped(
      input,
      shape.filter((size, axis) => (axes.length > 0 ? !removed.includes(axis) : size !== 1)),
    );
  },
);
