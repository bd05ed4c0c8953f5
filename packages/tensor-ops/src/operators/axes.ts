import { normalizeAxis } from "@kernlet/tensor-types";
import { underShape } from "../layout/moved.ts";
import { invalidArgument } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { countOf } from "../sizes/shapes.ts";
import { squeeze } from "./reshaping.ts";

/** Inserts axes of size 1, so that they are `axes` of the result. */
export const insertAxes = defineOpenOperator("insertAxes", ["input", "axes:ints"], (_, [input, axes]) => {
  const rank = input.shape.length + axes.length;
  const added = new Set(axes.map((axis) => normalizeAxis(axis, rank)));
  if (added.size < axes.length) throw invalidArgument(`the axes [${axes}] name one axis twice`);
  let next = 0;
  return underShape(
    input,
    Array.from({ length: rank }, (_, axis) => (added.has(axis) ? 1 : input.shape[next++])),
  );
});

/** {@link squeeze}, with the axes as an input. */
export const removeAxes = defineOpenOperator(
  "removeAxes",
  ["input", "axes:ints?"],
  (trace, [input, axes]) => squeeze.on(trace, input, { axes })[0],
);

/** A matrix whose rows run over the axes before `axis`, which is 1 by default, and whose columns over the rest. */
export const flatten = defineOpenOperator(
  "flatten",
  ["input"],
  (_, [input], { axis = 1 }: { readonly axis?: number }) => {
    const { shape } = input;
    const at = axis === shape.length ? axis : normalizeAxis(axis, shape.length);
    return underShape(input, [countOf(shape.slice(0, at)), countOf(shape.slice(at))]);
  },
  { options: ["axis"] },
);
