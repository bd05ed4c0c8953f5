import { checkShape, elementCount, formatShape, type Shape, type TensorType } from "@kernlet/tensor-types";
import { invalidShape, isQuantized, perTensor } from "../operator/checks.ts";

/** The type of a tensor's elements once they lie in another shape, where a scale for each channel no longer fits. */
export function movedType({ dtype, quantization }: TensorType, shape: Shape): TensorType {
  return { dtype, shape: checkShape(shape), quantization: quantization?.axis === undefined ? quantization : undefined };
}

/** The stored number that stands for 0. */
export function zeroOf(type: TensorType): number {
  return isQuantized(type) ? perTensor("input", type).zeroPoint : 0;
}

/** Requires a tensor of one element, of any rank. */
export function requireSingle(name: string, { shape }: TensorType): void {
  if (elementCount(shape) !== 1) throw invalidShape(`${name} must be one element, got ${formatShape(shape)}`);
}
