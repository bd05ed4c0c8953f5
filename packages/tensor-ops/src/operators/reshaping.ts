import { normalizeAxis } from "@kernlet/tensor-types";
import { underShape } from "../layout/moved.ts";
import { regrouped } from "../layout/order.ts";
import { invalidShape, requireIntegers } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { atLeast, equal, quotient, type Size } from "../sizes/arithmetic.ts";
import { countOf, type Sizes, showShape } from "../sizes/shapes.ts";

/** The input as it is. */
export const identity = defineOpenOperator("identity", ["input"], (_, [input]) => input);

/** The options of {@link reshape}. */
export interface ReshapeOptions extends OutputOptions {
  /** A size of 0 stands for the input's own along that axis. */
  readonly keepsAtZero?: boolean;
}

/** The same elements under another shape, in which one size may be -1 for whatever is left. */
export const reshape = defineOpenOperator(
  "reshape",
  ["input", "shape:sizes"],
  (trace, [input, given], { keepsAtZero }: ReshapeOptions) => {
    const shape = keepsAtZero ? given.map((size, axis) => (equal(size, 0) ? (input.shape[axis] ?? 0) : size)) : given;
    const unknown = shape.indexOf(-1);
    if (unknown < 0) return underShape(regrouped(trace, input, shape), shape);
    // Where the tensor is empty, the sizes that are not 0 decide.
    const count = (sizes: Sizes): Size => countOf(sizes.filter((size) => size !== 0 || !shape.includes(0)));
    const sizes = shape.with(unknown, quotient(count(input.shape), count(shape.with(unknown, 1))));
    if (!sizes.every((size) => atLeast(size, 0)) || !equal(countOf(sizes), countOf(input.shape))) {
      throw invalidShape(`cannot reshape ${showShape(input.shape)} to ${showShape(shape)}`);
    }
    return underShape(regrouped(trace, input, sizes), sizes);
  },
  { options: ["keepsAtZero"] },
);

/** Removes the given axes of size 1, or all of them. */
export const squeeze = defineOpenOperator(
  "squeeze",
  ["input"],
  (_, [input], { axes = [] }: { readonly axes?: readonly number[] }) => {
    const { shape } = input;
    const removed = axes.map((axis) => normalizeAxis(axis, shape.length));
    const wide = removed.find((axis) => !equal(shape[axis], 1));
    if (wide !== undefined) throw invalidShape(`cannot squeeze axis ${wide} of ${showShape(shape)}`);
    return underShape(
      input,
      shape.filter((size, axis) => (axes.length > 0 ? !removed.includes(axis) : !equal(size, 1))),
    );
  },
  { options: ["axes"] },
);

/** Inserts an axis of size 1, so that it is axis `axis` of the result. */
export const expandDims = defineOpenOperator("expandDims", ["input", "axis:ints"], (_, [input, axis]) => {
  requireIntegers("the axis", axis, 1);
  return underShape(input, input.shape.toSpliced(normalizeAxis(axis[0], input.shape.length + 1), 0, 1));
});
