import { convert, dequantize } from "@kernlet/convert";
import { quote, type Tensor, typeInfo } from "@kernlet/tensor-types";
import { formatCount, formatNumber } from "../terminal/text.ts";

const SHOWN_VALUES = 10;

type Element = number | bigint | string | readonly [real: number, imaginary: number];

/** What a tensor holds, in short. A quantized tensor is summarised by the real numbers that it stands for. */
export interface Summary {
  readonly count: number;
  /** The first values, in row-major order. */
  readonly first: readonly Element[];
  /** These leave NaN out, and are absent where that leaves no number. `argmax` is an index in row-major order. */
  readonly min?: number | bigint;
  readonly max?: number | bigint;
  readonly argmax?: number;
  readonly mean?: number;
  readonly nans?: number;
}

function statistics(values: ArrayLike<number | bigint>): Omit<Summary, "count" | "first"> {
  let [argmin, argmax, sum, nans] = [-1, -1, 0, 0];
  for (let i = 0; i < values.length; i++) {
    if (Number.isNaN(values[i])) nans++;
    else {
      if (argmin < 0 || values[i] < values[argmin]) argmin = i;
      if (argmax < 0 || values[i] > values[argmax]) argmax = i;
      sum += Number(values[i]);
    }
  }
  if (argmax < 0) return { nans };
  return { min: values[argmin], max: values[argmax], argmax, mean: sum / (values.length - nans), nans };
}

/** Summarises a tensor of any type. */
export function summarize(tensor: Tensor): Summary {
  if (tensor.dtype === "string") return { count: tensor.data.length, first: tensor.data.slice(0, SHOWN_VALUES) };
  if (tensor.dtype === "complex64") {
    const { data } = tensor;
    const length = Math.min(data.length / 2, SHOWN_VALUES);
    return { count: data.length / 2, first: Array.from({ length }, (_, i) => [data[2 * i], data[2 * i + 1]] as const) };
  }
  const { kind, bits } = typeInfo(tensor.dtype);
  let { data } = tensor;
  if (kind === "float" && bits < 32) data = convert(tensor, "float32").data;
  else if (kind.endsWith("int") && tensor.quantization) data = dequantize(tensor).data;
  return { count: data.length, first: [...data.subarray(0, SHOWN_VALUES)], ...statistics(data) };
}

function formatElement(value: Element): string {
  if (typeof value === "string") return quote(value);
  if (typeof value === "object")
    return `${formatElement(value[0])}${value[1] < 0 ? "" : "+"}${formatElement(value[1])}i`;
  return typeof value === "bigint" || Number.isInteger(value) ? String(value) : formatNumber(value);
}

/** A summary as a line of values and, for more than one number, a line of statistics. */
export function formatSummary({ count, first, min, max, argmax, mean, nans }: Summary): string[] {
  const values = `[${[...first.map(formatElement), ...(count > first.length ? ["..."] : [])].join(", ")}]`;
  const facts = nans ? [`${formatCount(nans)} NaN`] : [];
  if (min !== undefined && max !== undefined && mean !== undefined) {
    facts.unshift(`min ${formatElement(min)}`, `max ${formatElement(max)} at ${argmax}`, `mean ${formatNumber(mean)}`);
  }
  return count > 1 && facts.length > 0 ? [values, facts.join(", ")] : [values];
}
