import { elementCount, formatShape } from "@kernlet/tensor-types";
import { type Edges, padWith } from "../kernels/pad.ts";
import { invalidShape, isQuantized, perTensor, requireIntegers, requireSameType } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";
import type { Operand } from "../trace/operand.ts";

function edgesOf({ shape }: Operand, paddings: readonly number[]): Edges[] {
  requireIntegers("the paddings", paddings, 2 * shape.length, 0);
  return shape.map((_, axis) => [paddings[2 * axis], paddings[2 * axis + 1]]);
}

/** Surrounds a tensor with `value`, or with zero. `paddings` holds the amounts before and after each axis in turn. */
export const pad = movement("pad", ["input", "paddings:ints", "value?"], (trace, [input, paddings, value]) => {
  if (value) {
    requireSameType([input, value]);
    if (elementCount(value.shape) !== 1)
      throw invalidShape(`the value must be one element, got ${formatShape(value.shape)}`);
  }
  const zero = isQuantized(input) ? perTensor("input", input).zeroPoint : 0;
  return padWith(trace, input, edgesOf(input, paddings), value ?? zero);
});
