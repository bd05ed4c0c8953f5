import { axesOf, broadcast, denseStrides, mergeAxes, sizesOf, stridedOf } from "@kernlet/tensor-ops/scheduling";
import {
  countOf,
  type MatrixProduct,
  type Operand,
  type Size,
  type Sizes,
  type Trace,
} from "@kernlet/tensor-ops/steps";
import type { Capabilities } from "../capabilities.ts";
import { zeroPointOf } from "./convolution.ts";
import { multiply, type StackAxis } from "./product.ts";
import { rightOf } from "./weights.ts";

/** Multiplies stacks of matrices. Transposes and slices of either operand are read where they lie. */
export function multiplyMatrices(
  trace: Trace,
  { a, b, transposed, zeroPoint }: MatrixProduct,
  capabilities: Capabilities,
): Operand {
  const [first, second] = [a, b].map(stridedOf);
  const [leftAxes, rightAxes] = [first, second].map(({ shape, strides }) => axesOf(shape, strides));
  const [row, width] = leftAxes.splice(-2);
  const [depth, columns] = transposed ? rightAxes.splice(-2).reverse() : rightAxes.splice(-2);
  const matrices = { source: second.source, offset: second.offset, stack: rightAxes, rows: depth, columns, zeroPoint };
  const [weights, right, rightStrides] = rightOf(trace, matrices, capabilities);

  const sizes = broadcast(sizesOf(leftAxes), sizesOf(rightAxes));
  const toRows = denseStrides([...sizes, row.size]);
  const strideAlong = (axis: number, own: Sizes, strides: Sizes): Size =>
    (own[axis - sizes.length + own.length] ?? 1) === 1 ? 0 : strides[axis - sizes.length + own.length];
  const stack = sizes.map(
    (size, axis): StackAxis => ({
      size,
      left: strideAlong(axis, sizesOf(leftAxes), first.strides.slice(0, -2)),
      right: strideAlong(axis, sizesOf(rightAxes), rightStrides),
      row: toRows[axis],
      column: 0,
    }),
  );
  // Against one matrix, the whole stack is just more rows.
  const isOne = countOf(sizesOf(rightAxes)) === 1;
  const rows = mergeAxes(isOne ? [...leftAxes, row] : [row]).map((axis) =>
    axis.size === 1 ? { size: 1, stride: 0 } : axis,
  );
  return multiply(trace, {
    operands: [first.source, weights, undefined],
    left: { offset: first.offset, rows, channels: width.size, channelStride: width.stride, zeroPoint: zeroPointOf(a) },
    right,
    stack: isOne ? [] : stack.filter(({ size }) => size !== 1),
    columns: columns.size,
    shape: [...sizes, row.size, columns.size],
    matrix: [countOf([...sizes, row.size]), columns.size],
  });
}
