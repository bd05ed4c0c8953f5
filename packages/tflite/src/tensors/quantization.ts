import { checkQuantization, type DataType, type Quantization, type Shape } from "@kernlet/tensor-types";
import { damaged, unsupported } from "../errors.ts";
import { QUANTIZATION } from "../format/fields.ts";
import type { Table } from "../format/flatbuffer.ts";

/** The kinds of `details`, from code 1 on. Any of them overrides the scales beside it. */
const DETAILS = ["custom quantization", "blockwise quantization", "multi-axis quantization"];
export const BLOCKWISE_DETAILS = 2;
/** Stands in for the scale 0 of a pruned channel. Products with other scales stay normal floats. */
const NEGLIGIBLE_SCALE = 2 ** -80;

/** A tensor's quantization. Files also carry some that means nothing: on floats, without scales, or with scale 0. */
export function readQuantization(table: Table, dtype: DataType, shape: Shape): Quantization | undefined {
  if (!dtype.includes("int")) return undefined;
  const details = table.byte(QUANTIZATION.details);
  if (details === BLOCKWISE_DETAILS) return undefined;
  if (details !== 0) throw unsupported(DETAILS[details - 1] ?? `quantization of kind ${details}`);
  const scales = table.numbers(QUANTIZATION.scale, "float32");
  if (scales.length === 0 || (scales.length === 1 && scales[0] === 0)) return undefined;

  const zeroPoints = table.numbers(QUANTIZATION.zeroPoint, "int64");
  if (zeroPoints.length > 1 && zeroPoints.length !== scales.length) {
    throw damaged(`${scales.length} scales come with ${zeroPoints.length} zero points`);
  }
  if ([...new Set(zeroPoints)].some((point) => point !== (point | 0)))
    throw damaged("a zero point does not fit 32 bits");
  const zeroPoint = zeroPoints.length > 1 ? zeroPoints : Array<number>(scales.length).fill(zeroPoints[0] ?? 0);
  if (scales.length === 1) return checkQuantization({ scale: scales[0], zeroPoint: zeroPoint[0] }, shape);

  // Some converters give a bias the axis of its filter.
  const axis = shape.length === 1 ? 0 : table.int32(QUANTIZATION.axis);
  const scale = scales.includes(0) ? scales.map((own) => (own === 0 ? NEGLIGIBLE_SCALE : own)) : scales;
  return checkQuantization({ scale, zeroPoint, axis }, shape);
}
