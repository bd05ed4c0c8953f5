import { KernletError } from "./errors.ts";
import { formatShape, type Shape } from "./shapes.ts";

/** One scale and zero point for a whole tensor: `real = (stored - zeroPoint) * scale`. */
export interface PerTensorQuantization {
  readonly scale: number;
  readonly zeroPoint: number;
  readonly axis?: undefined;
}

/** A scale and a zero point for each position along `axis`. */
export interface PerChannelQuantization {
  readonly scale: readonly number[];
  readonly zeroPoint: readonly number[];
  readonly axis: number;
}

/** How a tensor's integers stand for real numbers. `axis` tells the two forms apart. */
export type Quantization = PerTensorQuantization | PerChannelQuantization;

/** The scale and zero point that hold at position `channel` of the quantized axis. */
export function channelQuantization(quantization: Quantization, channel: number): PerTensorQuantization {
  if (quantization.axis === undefined) return quantization;
  return { scale: quantization.scale[channel], zeroPoint: quantization.zeroPoint[channel] };
}

/** Whether two tensors' integers mean the same. Two that are not quantized do. */
export function sameQuantization(a: Quantization | undefined, b: Quantization | undefined): boolean {
  if (!a || !b) return !a && !b;
  return a.axis === b.axis && `${a.scale} ${a.zeroPoint}` === `${b.scale} ${b.zeroPoint}`;
}

/**
 * Returns `quantization` if it fits a tensor of this shape, with positive finite scales and whole zero points.
 * @throws `InvalidQuantization` otherwise.
 */
export function checkQuantization<Q extends Quantization>(quantization: Q, shape: Shape): Q {
  const invalid = (problem: string): KernletError => new KernletError("InvalidQuantization", problem);
  const { scale, zeroPoint, axis }: Quantization = quantization;
  if (axis !== undefined) {
    if (!Number.isInteger(axis) || shape[axis] === undefined) {
      throw invalid(`quantized axis ${axis} does not exist in ${formatShape(shape)}`);
    }
    if (![scale, zeroPoint].every((list) => Array.isArray(list) && list.length === shape[axis])) {
      throw invalid(`axis ${axis} of ${formatShape(shape)} needs arrays of ${shape[axis]} scales and zero points`);
    }
  }
  const scales = axis === undefined ? [scale] : scale;
  const zeroPoints = axis === undefined ? [zeroPoint] : zeroPoint;
  for (let channel = 0; channel < scales.length; channel++) {
    const own = scales[channel];
    if (!(typeof own === "number" && own > 0 && own < Infinity)) throw invalid(`a scale must be above 0, got ${own}`);
    if (!Number.isInteger(zeroPoints[channel])) throw invalid(`a zero point must be whole, got ${zeroPoints[channel]}`);
  }
  return quantization;
}
