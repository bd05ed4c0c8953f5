import { formatType, type Quantization } from "@kernlet/tensor-types";
import type { TensorInfo } from "kernlet";
import { formatName, formatNumber } from "../terminal/text.ts";

function formatQuantization(quantization: Quantization): string {
  if (quantization.axis !== undefined) return `${quantization.scale.length} scales along axis ${quantization.axis}`;
  return `scale ${formatNumber(quantization.scale)}, zero point ${quantization.zeroPoint}`;
}

/** A tensor's name, type and any quantization, as the cells of a row. */
export function tensorCells(info: TensorInfo): string[] {
  return [
    formatName(info.name),
    formatType(info),
    ...(info.quantization ? [formatQuantization(info.quantization)] : []),
  ];
}
