import { type DataType, integerRange } from "@kernlet/tensor-types";
import type { Move } from "../../layout/copy-region.ts";
import { blockedRegions, rearrange } from "../../layout/rearrange.ts";
import { quotientUp, type Size, times } from "../../sizes/arithmetic.ts";
import { countOf, denseStrides, pinned } from "../../sizes/shapes.ts";
import { constantValue, type Operand, remember } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { type Axis, sizesOf } from "../../trace/views.ts";

/** The right operand of a product: a stack of matrices of `taps * channels` rows, as they lie in a tensor. */
export interface Matrices {
  readonly operand: Operand;
  /** Subtracted from every element. */
  readonly zeroPoint: number;
  /** Where each matrix starts. */
  readonly stack: readonly Axis[];
  readonly offset: Size;
  readonly taps: number;
  readonly channels: Size;
  readonly columns: Size;
  readonly rowStride: Size;
  readonly columnStride: Size;
}

/** `count` matrices that fill a tensor: each row after row, or if `transposed`, column after column. */
export function denseMatrices(
  sizes: Pick<Matrices, "operand" | "zeroPoint" | "taps" | "channels" | "columns">,
  count: number,
  transposed: boolean,
): Matrices {
  const depth = times(sizes.taps, sizes.channels);
  const [rowStride, columnStride] = transposed ? [1, depth] : [sizes.columns, 1];
  return {
    ...sizes,
    stack: [{ size: count, stride: times(depth, sizes.columns) }],
    offset: 0,
    rowStride,
    columnStride,
  };
}

/** The narrowest type that holds weights less their zero point. */
export function packedType({ dtype }: Operand, zeroPoint: number): DataType {
  if (dtype === "float32") return dtype;
  const [least, most] = integerRange(dtype);
  return least - zeroPoint >= -128 && most - zeroPoint <= 127 ? "int8" : "int16";
}

/**
 * Whether the products of two neighbouring constant weights, as signed bytes, with any signed bytes add up to an int16.
 * Only -128 twice over does not. Int8 weights seldom use that value, and uint8 ones only for their very least.
 */
export function pairsAlwaysFit(weights: Operand): boolean {
  const fitting = remember([weights], "pairs fit", () => {
    const data = constantValue(weights).data as Int8Array | Uint8Array;
    const least = weights.dtype === "uint8" ? 0 : -128;
    let at = data.indexOf(least);
    while (at >= 0 && data[at + 1] !== least) at = data.indexOf(least, at + 1);
    return at < 0 ? [pinned(weights)] : [];
  });
  return fitting.length > 0;
}

/**
 * Packs matrices in the order in which a tile reads them: `[matrix, panel, tap, channel group, column, channel]`.
 * The last panel and each tap's last group are filled up with zeros.
 */
export function packPanels(trace: Trace, matrices: Matrices, panelColumns: number, group: number): Operand {
  const { operand, zeroPoint, stack, offset, taps, channels, columns, rowStride, columnStride } = matrices;
  const panels = quotientUp(columns, panelColumns);
  const tapSize = times(quotientUp(channels, group), panelColumns * group);
  const panelSize = times(taps, tapSize);
  const packedStrides = denseStrides([...sizesOf(stack), panels, panelSize]);
  const regions = blockedRegions(
    [
      ...stack.map(({ size, stride }, axis): Move => [size, stride, packedStrides[axis]]),
      [taps, times(channels, rowStride), tapSize],
    ],
    [
      { size: columns, block: panelColumns, from: columnStride, to: group, blockStride: panelSize },
      { size: channels, block: group, from: rowStride, to: 1, blockStride: panelColumns * group },
    ],
    offset,
  );
  const type = { dtype: packedType(operand, zeroPoint), shape: [countOf(sizesOf(stack)), panels, panelSize] };
  return rearrange(trace, operand, type, regions, zeroPoint);
}
