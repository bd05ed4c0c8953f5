import type { Value } from "@kernlet/graph";

/** A list of tensors whose length is known when the model is read. */
export interface Sequence {
  readonly sequence: readonly Value[];
}

/** Something or nothing, where it is known which when the model is read. */
export interface Optional {
  readonly optional: Value | Sequence | undefined;
}

/** What a name in the file stands for. Only tensors are left in the graph. */
export type Item = Value | Sequence | Optional;

export function isTensor(item: Item): item is Value {
  return "dtype" in item;
}
