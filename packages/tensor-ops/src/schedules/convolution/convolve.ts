import { elementCount } from "@kernlet/tensor-types";
import { type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { convolveBytes } from "./bytes.ts";
import { type Convolution, convolveDirect } from "./direct.ts";
import { multiplySparse, paysToSkipZeros } from "./sparse.ts";
import { convolveWinograd, winogradFor } from "./winograd.ts";

/** Adds the quickest kernels for a convolution's types, shapes and zeros. */
export function convolve(trace: Trace, convolution: Convolution): Operand {
  const { input, filter, outputsLast, bias, slides } = convolution;
  if (input.dtype === "int8" || input.dtype === "uint8") return convolveBytes(trace, convolution);
  const channels = input.shape.at(-1) as number;
  if (outputsLast || filter.shape.at(-1) !== channels) return convolveDirect(trace, convolution);

  if (slides.every(({ taps, stride, before, after }) => taps === 1 && stride === 1 && before + after === 0)) {
    const weights = reshaped(filter, [filter.shape[0], channels]);
    const rows = elementCount(input.shape.slice(0, -1));
    if (paysToSkipZeros(trace.target, weights, rows)) return multiplySparse(trace, input, weights, bias);
  }
  const scheme = winogradFor(trace, input, filter, slides);
  return scheme ? convolveWinograd(trace, scheme, input, filter, slides, bias) : convolveDirect(trace, convolution);
}
