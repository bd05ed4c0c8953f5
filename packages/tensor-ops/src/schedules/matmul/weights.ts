import { type DataType, integerRange } from "@kernlet/tensor-types";
import { blockedRegions, rearrange } from "../../layout/rearrange.ts";
import { constantValue, type Operand, remember } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";

/** The right operand of a product: a stack of matrices of `taps * channels` rows, as they lie in a tensor. */
export interface Matrices {
  readonly operand: Operand;
  /** Subtracted from every element. */
  readonly zeroPoint: number;
  readonly count: number;
  readonly taps: number;
  readonly channels: number;
  readonly columns: number;
  /** Whether a matrix lies column after column, not row after row. */
  readonly transposed: boolean;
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
    return at < 0 ? [weights] : [];
  });
  return fitting.length > 0;
}

/**
 * Packs matrices in the order in which a tile reads them: `[matrix, panel, tap, channel group, column, channel]`.
 * The last panel and each tap's last group are filled up with zeros.
 */
export function packPanels(trace: Trace, matrices: Matrices, panelColumns: number, group: number): Operand {
  const { operand, zeroPoint, count, taps, channels, columns, transposed } = matrices;
  const [rowStride, columnStride] = transposed ? [1, taps * channels] : [columns, 1];
  const [panels, groups] = [Math.ceil(columns / panelColumns), Math.ceil(channels / group)];
  const tapSize = groups * panelColumns * group;
  const regions = blockedRegions(
    [
      [count, taps * channels * columns, panels * taps * tapSize],
      [taps, channels * rowStride, tapSize],
    ],
    [
      { size: columns, block: panelColumns, from: columnStride, to: group, blockStride: taps * tapSize },
      { size: channels, block: group, from: rowStride, to: 1, blockStride: panelColumns * group },
    ],
  );
  const type = { dtype: packedType(operand, zeroPoint), shape: [count, panels, taps * tapSize] };
  return rearrange(trace, operand, type, regions, zeroPoint);
}
