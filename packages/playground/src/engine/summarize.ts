import { type Tensor, toFloat32 } from "kernlet/static";
import type { OutputSummary } from "./reports.ts";

const FIRST = 5;

/** An output's first values and their range, dequantized. A complex number counts as its two parts. */
export function summarize(name: string, output: Tensor): OutputSummary {
  const { dtype, shape } = output;
  const values = output.dtype === "string" || output.dtype === "complex64" ? output.data : toFloat32(output).data;
  const summary = { name, dtype, shape, first: [...values.slice(0, FIRST)], count: values.length };
  if (!(values instanceof Float32Array) || values.length < 2) return summary;
  const range = {
    least: values.reduce((a, b) => Math.min(a, b)),
    greatest: values.reduce((a, b) => Math.max(a, b)),
    mean: values.reduce((a, b) => a + b) / values.length,
  };
  return { ...summary, range };
}
