import { invalidShape, isQuantized, perTensor } from "../operator/checks.ts";
import { equal, type Size } from "../sizes/arithmetic.ts";
import { countOf, type OpenType, showShape } from "../sizes/shapes.ts";
import { checkSizes } from "../trace/operand.ts";

/** The type of a tensor's elements once they lie in another shape, where a scale for each channel no longer fits. */
export function movedType<S extends Size>({ dtype, quantization }: OpenType, shape: readonly S[]): OpenType<S> {
  return { dtype, shape: checkSizes(shape), quantization: quantization?.axis === undefined ? quantization : undefined };
}

/** The stored number that stands for 0. */
export function zeroOf(type: OpenType): number {
  return isQuantized(type) ? perTensor("input", type).zeroPoint : 0;
}

/** Requires a tensor of one element, of any rank. */
export function requireSingle(name: string, { shape }: OpenType): void {
  if (!equal(countOf(shape), 1)) throw invalidShape(`${name} must be one element, got ${showShape(shape)}`);
}
