import { type Edges, padWith } from "../../layout/pad.ts";
import { broadcast, countOf, denseStrides, repeatingStrides } from "../../sizes/shapes.ts";
import type { MatrixProduct } from "../../trace/backend.ts";
import type { Operand, Strided } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { axesOf, denseOf, mergeAxes, sizesOf, stridedOf } from "../../trace/views.ts";
import { depthEdges, multiply } from "./product.ts";
import type { Batch } from "./walk-tiles.ts";

/** The left matrices with their depth in one piece and in whole groups: where they lie, if that will do. */
function leftOf(trace: Trace, a: Operand): Strided {
  const edges = depthEdges(trace, a, a.shape[a.shape.length - 1]);
  const strided = stridedOf(a);
  if (a.dtype === "float32" && strided.strides.at(-1) === 1) return strided;
  return denseOf(padWith(trace, a, a.shape.map((): Edges => [0, 0]).with(-1, edges), 0));
}

/** Multiplies stacks of matrices. Transposes and slices of either operand are read where they lie. */
export function scheduleMatrixProduct(trace: Trace, { a, b, transposed, zeroPoint }: MatrixProduct): Operand {
  const [left, right] = [leftOf(trace, a), stridedOf(b)];
  const [leftAxes, rightAxes] = [left, right].map(({ shape, strides }) => axesOf(shape, strides));
  const [row, width] = leftAxes.splice(-2);
  const [depth, column] = transposed ? rightAxes.splice(-2).reverse() : rightAxes.splice(-2);
  const stack = broadcast(sizesOf(leftAxes), sizesOf(rightAxes));
  const [fromRight, toRows] = [repeatingStrides(sizesOf(rightAxes), stack), denseStrides([...stack, row.size])];
  const batches = stack.map((size, axis): Batch => {
    const own = leftAxes[axis - stack.length + leftAxes.length];
    return {
      size,
      left: !own || own.size === 1 ? 0 : own.stride,
      right: fromRight[axis],
      row: toRows[axis],
      column: 0,
    };
  });
  // Against one matrix, the whole stack is just more rows.
  const isOne = countOf(sizesOf(rightAxes)) === 1;
  return multiply(trace, {
    left: left.source,
    offset: left.offset,
    rows: isOne ? [...leftAxes, row] : [row],
    batches: isOne ? [] : batches,
    depth: [{ size: width.size, stride: 1 }],
    right: {
      operand: right.source,
      zeroPoint,
      stack: mergeAxes(rightAxes),
      offset: right.offset,
      taps: 1,
      channels: depth.size,
      columns: column.size,
      rowStride: depth.stride,
      columnStride: column.stride,
    },
    shape: [...stack, row.size, column.size],
  });
}
