import { remainder } from "@kernlet/tensor-ops/scheduling";
import type { Sizes } from "@kernlet/tensor-ops/steps";

/** The elements that a GPU reads at once. */
export const QUAD = 4;

/** Four lanes if all these sizes, strides and offsets are whole vectors in every run, and else one. */
export function lanesFitting(sizes: Sizes): number {
  return sizes.every((size) => remainder(size, QUAD) === 0) ? QUAD : 1;
}

export function listOf<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}
