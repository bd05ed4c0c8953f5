import { plus } from "../sizes/arithmetic.ts";
import { positionOf, type Sizes } from "../sizes/shapes.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { stridedOf } from "../trace/views.ts";
import { viewed } from "./copy.ts";

/** The block of `shape` whose first element is at `begin`. It must lie within the input. */
export function copyBlock(trace: Trace, input: Operand, begin: Sizes, shape: Sizes): Operand {
  if (shape.every((size, axis) => size === input.shape[axis])) return input;
  const from = stridedOf(input);
  return viewed(trace, { ...from, shape, offset: plus(from.offset, positionOf(begin, from.strides)) }, input);
}
