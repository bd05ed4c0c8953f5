import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { stridedOf } from "../trace/views.ts";
import { viewed } from "./map.ts";

/** Puts the axes in a new order, at no cost if only axes of size 1 move. */
export function permute(trace: Trace, input: Operand, order: readonly number[]): Operand {
  const shape = order.map((axis) => input.shape[axis]);
  const wide = order.filter((axis) => input.shape[axis] !== 1);
  if (wide.every((axis, i) => i === 0 || wide[i - 1] < axis)) return reshaped(input, shape);
  const from = stridedOf(input);
  return viewed(trace, { ...from, shape, strides: order.map((axis) => from.strides[axis]) }, input);
}
