// Hands each hot step to the trace's back end. There is a function for each, so that a bundle holds only the
// schedules that its operators use.
import { asTheyLie, placeOf } from "../layout/order.ts";
import type { Convolution, MatrixProduct, Pooling, Reduction } from "../trace/backend.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { scheduleConvolution } from "./convolution/convolve.ts";
import { scheduleMatrixProduct } from "./matmul/stacks.ts";
import { scheduleReduction } from "./reduce.ts";
import { scheduleDepthwise } from "./window/depthwise.ts";
import { schedulePooling } from "./window/pool.ts";

export function convolve(trace: Trace, convolution: Convolution): Operand {
  return trace.circumstances.backend?.convolve?.(trace, convolution) ?? scheduleConvolution(trace, convolution);
}

export function convolveDepthwise(trace: Trace, convolution: Convolution): Operand {
  return trace.circumstances.backend?.convolveDepthwise?.(trace, convolution) ?? scheduleDepthwise(trace, convolution);
}

export function multiplyMatrices(trace: Trace, product: MatrixProduct): Operand {
  return trace.circumstances.backend?.multiplyMatrices?.(trace, product) ?? scheduleMatrixProduct(trace, product);
}

export function pool(trace: Trace, pooling: Pooling): Operand {
  return trace.circumstances.backend?.pool?.(trace, pooling) ?? schedulePooling(trace, pooling);
}

export function reduce(trace: Trace, input: Operand, axes: readonly number[], reduction: Reduction): Operand {
  return asTheyLie(trace, [input], ([moved], order) => {
    const along = axes.map((axis) => placeOf(axis, order));
    const own = trace.circumstances.backend?.reduce?.(trace, moved, along, reduction);
    return own ?? scheduleReduction(trace, moved, along, reduction);
  });
}
