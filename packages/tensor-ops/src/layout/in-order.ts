import { denseStrides } from "../sizes/shapes.ts";
import type { Strided } from "../trace/operand.ts";

/** Whether some elements are the first of their source, in order. */
export function liesInOrder({ shape, strides, offset }: Strided): boolean {
  const dense = denseStrides(shape);
  return offset === 0 && shape.every((size, axis) => size === 1 || strides[axis] === dense[axis]);
}
