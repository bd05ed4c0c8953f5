import { typeInfo } from "@kernlet/tensor-types";
import { allFixed, denseStrides } from "../sizes/shapes.ts";
import { isConstant, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { groupsOf, sizesOf, stridedOf, stridesIn } from "../trace/views.ts";
import { viewed } from "./copy.ts";
import type { Move } from "./copy-region.ts";
import { rearrange } from "./rearrange.ts";

/** Past this many constants made one from another, reading the last would repeat too much. */
const DEEPEST = 3;

/** Whether an operand is weights, which can be moved while they are packed with no kernel. */
function isWeights(input: Operand): boolean {
  const { dtype, shape, storage } = input;
  const isPlain = dtype === "float32" || (dtype !== "string" && typeInfo(dtype).bytes <= 2);
  return isConstant(input) && isPlain && allFixed(shape) && storage.depth < DEEPEST;
}

/** Puts the axes in a new order, at no cost if only axes of size 1 move. */
export function permute(trace: Trace, input: Operand, order: readonly number[]): Operand {
  const shape = order.map((axis) => input.shape[axis]);
  const wide = order.filter((axis) => input.shape[axis] !== 1);
  if (wide.every((axis, i) => i === 0 || wide[i - 1] < axis)) return reshaped(input, shape);
  if (isWeights(input)) {
    const [from, to] = [input.shape, shape].map(denseStrides);
    const moves = order.map((axis, i): Move => [shape[i], from[axis], to[i]]).filter(([size]) => size !== 1);
    const moved = rearrange(trace, input, { dtype: input.dtype, shape }, [{ moves, from: 0, to: 0 }]);
    return { ...moved, quantization: input.quantization };
  }
  // A copy that has been reshaped since is made anew from its original, so that the first need not be made at all.
  const [origin, groups] = [input.storage.origin, groupsOf(input)];
  const turnsBack = groups?.[Math.max(...wide)].at(-1)?.stride !== 1 || wide.at(-1) === Math.max(...wide);
  if (origin && groups?.some(({ length }) => length > 1) && turnsBack) {
    const axes = order.flatMap((axis) => groups[axis]);
    return reshaped(viewed(trace, { ...origin, shape: sizesOf(axes), strides: stridesIn(axes) }, input), shape);
  }
  const from = stridedOf(input);
  return viewed(trace, { ...from, shape, strides: order.map((axis) => from.strides[axis]) }, input);
}
