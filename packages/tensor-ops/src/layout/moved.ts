import { invalidShape, isQuantized, perTensor } from "../operator/checks.ts";
import { equal, type Size } from "../sizes/arithmetic.ts";
import { countOf, type OpenType, type Sizes, showShape } from "../sizes/shapes.ts";
import { checkSizes, type Operand, reshaped } from "../trace/operand.ts";

/** The type of a tensor's elements once they lie in another shape, where a scale for each channel no longer fits. */
export function movedType<S extends Size>({ dtype, quantization }: OpenType, shape: readonly S[]): OpenType<S> {
  return { dtype, shape: checkSizes(shape), quantization: quantization?.axis === undefined ? quantization : undefined };
}

/** The same elements under another shape. */
export function underShape(input: Operand, shape: Sizes): Operand {
  return { ...reshaped(input, shape), ...movedType(input, shape) };
}

/** The stored number that stands for 0. */
export function zeroOf(type: OpenType): number {
  return isQuantized(type) ? perTensor("input", type).zeroPoint : 0;
}

/** Requires a tensor of one element, of any rank. */
export function requireSingle(name: string, { shape }: OpenType): void {
  if (!equal(countOf(shape), 1)) throw invalidShape(`${name} must be one element, got ${showShape(shape)}`);
}
