import { type Shape, sameShape, stridesOf } from "@kernlet/tensor-types";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { copyStrided } from "./map.ts";

/** The block of `shape` whose first element is at `begin`. It must lie within the input. */
export function copyBlock(trace: Trace, input: Operand, begin: readonly number[], shape: Shape): Operand {
  if (sameShape(shape, input.shape)) return input;
  const strides = stridesOf(input.shape);
  const offset = begin.reduce((sum, at, axis) => sum + at * strides[axis], 0);
  return copyStrided(trace, input, shape, strides, offset);
}
