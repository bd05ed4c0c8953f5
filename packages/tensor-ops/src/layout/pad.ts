import { stridesOf } from "@kernlet/tensor-types";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { viewOf } from "../trace/views.ts";
import { fillView, mapViews } from "./map.ts";

/** The elements to add before and after one axis. */
export type Edges = readonly [before: number, after: number];

/** Surrounds a tensor with a literal, or with the one element of an operand. Every element is written once. */
export function padWith(trace: Trace, input: Operand, edges: readonly Edges[], filler: number | Operand): Operand {
  const shape = input.shape.map((size, axis) => edges[axis][0] + size + edges[axis][1]);
  if (edges.every(([before, after]) => before + after === 0)) return input;
  const output = newOperand({ ...input, shape });
  const strides = stridesOf(shape);
  let corner = 0;
  edges.forEach(([before, after], axis) => {
    const slab = (thickness: number): number[] => [...input.shape.slice(0, axis), thickness, ...shape.slice(axis + 1)];
    fillView(trace, slab(before), viewOf(output, strides, corner), filler);
    corner += before * strides[axis];
    fillView(trace, slab(after), viewOf(output, strides, corner + input.shape[axis] * strides[axis]), filler);
  });
  mapViews(trace, input.shape, [viewOf(input)], viewOf(output, strides, corner));
  return output;
}
