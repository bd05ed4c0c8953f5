import { leastOf, pin } from "../../sizes/arithmetic.ts";
import { countOf } from "../../sizes/shapes.ts";
import type { Convolution } from "../../trace/backend.ts";
import { type Operand, reshaped } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";
import { convolveWinograd } from "../winograd/convolve.ts";
import { axisToTransform, convolveAlong } from "../winograd/one-axis.ts";
import { winogradFor } from "../winograd/schemes.ts";
import { convolveBytes } from "./bytes.ts";
import { convolveDirect } from "./direct.ts";
import { multiplySparse, paysToSkipZeros } from "./sparse.ts";

/** Adds the quickest kernels for a convolution's types, shapes and zeros. */
export function scheduleConvolution(trace: Trace, convolution: Convolution): Operand {
  const { input, filter, outputsLast, bias, slides } = convolution;
  if (input.dtype === "int8" || input.dtype === "uint8") return convolveBytes(trace, convolution);
  const channels = pin(input.shape[input.shape.length - 1]);
  if (outputsLast || filter.shape.at(-1) !== channels) return convolveDirect(trace, convolution);

  if (slides.every(({ taps, stride, before, after }) => taps === 1 && stride === 1 && before === 0 && after === 0)) {
    const weights = reshaped(filter, [filter.shape[0], channels]);
    const rows = leastOf(countOf(input.shape.slice(0, -1)));
    if (paysToSkipZeros(trace.target, weights, rows)) return multiplySparse(trace, input, weights, bias);
  }
  const scheme = winogradFor(trace, convolution);
  if (scheme) return convolveWinograd(trace, scheme, convolution);
  const axis = axisToTransform(trace, convolution);
  return axis === undefined ? convolveDirect(trace, convolution) : convolveAlong(trace, axis, convolution);
}
