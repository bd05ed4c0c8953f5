import type { Tensor } from "./tensors.ts";

/** Gives a constant's data, which it may decode anew each time. */
export interface ReadTensor {
  (): Tensor;
  /** Gives the elements from `start` up to `end`, as a list. A large constant has it, so that it is never whole in memory. */
  readonly part?: (start: number, end: number) => Tensor;
}

/** The most elements that are worth reading at once. */
export const PART_ELEMENTS = 2 ** 22;
