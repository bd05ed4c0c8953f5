import { plus, type Size, times } from "../sizes/arithmetic.ts";
import { denseStrides, type Sizes } from "../sizes/shapes.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { viewOf } from "../trace/views.ts";
import { fillView, mapViews } from "./copy.ts";

/** The elements to add before and after one axis. */
export type Edges<S extends Size = Size> = readonly [before: S, after: S];

/** Surrounds a tensor with a literal, or with the one element of an operand. Every element is written once. */
export function padWith(trace: Trace, input: Operand, edges: readonly Edges[], filler: number | Operand): Operand {
  const shape = input.shape.map((size, axis) => plus(size, plus(...edges[axis])));
  if (edges.every(([before, after]) => before === 0 && after === 0)) return input;
  const output = newOperand({ ...input, shape });
  const strides = denseStrides(shape);
  let corner: Size = 0;
  edges.forEach(([before, after], axis) => {
    const slab = (thickness: Size): Sizes => [...input.shape.slice(0, axis), thickness, ...shape.slice(axis + 1)];
    fillView(trace, slab(before), viewOf(output, strides, corner), filler);
    corner = plus(corner, times(before, strides[axis]));
    fillView(
      trace,
      slab(after),
      viewOf(output, strides, plus(corner, times(input.shape[axis], strides[axis]))),
      filler,
    );
  });
  mapViews(trace, input.shape, [viewOf(input)], viewOf(output, strides, corner));
  return output;
}
