import { stridesOf } from "@kernlet/tensor-types";
import { allFixed, type Sizes } from "../sizes/shapes.ts";
import { constantValue, isConstant, type Operand } from "../trace/operand.ts";

/** Positions that lie evenly along each axis, and all differ. */
interface Block {
  readonly offset: number;
  readonly strides: number[];
}

/**
 * The block that constant coordinates name, if they name one. Exporters write an assignment to a slice as a list of
 * all its coordinates.
 * @param indices `[...block, sizes.length]`.
 * @param sizes The axes that the coordinates lie along. The block counts their row-major positions.
 */
export function knownBlock(indices: Operand, sizes: Sizes): Block | undefined {
  if (!isConstant(indices) || indices.dtype !== "int64" || !allFixed(sizes) || indices.shape.includes(0))
    return undefined;
  const { shape, data } = constantValue(indices);
  const words = new Int32Array((data as BigInt64Array).buffer, (data as BigInt64Array).byteOffset, 2 * data.length);
  const positions = new Int32Array(data.length / sizes.length);
  for (let row = 0, at = 0; row < positions.length; row++) {
    for (let axis = 0; axis < sizes.length; axis++, at += 2) {
      if (words[at + 1] !== 0 || words[at] < 0 || words[at] >= sizes[axis]) return undefined;
      positions[row] = positions[row] * sizes[axis] + words[at];
    }
  }
  const block = shape.slice(0, -1);
  const steps = stridesOf(block);
  const strides = steps.map((step, axis) => (block[axis] > 1 ? positions[step] - positions[0] : 0));
  for (let row = 1; row < positions.length; row++) {
    let axis = block.length - 1;
    while (axis > 0 && row % steps[axis - 1] === 0) axis--;
    const isEven = positions[row] === positions[row - steps[axis]] + strides[axis];
    if (!isEven || positions[row] <= positions[row - 1]) return undefined;
  }
  return { offset: positions[0], strides };
}
