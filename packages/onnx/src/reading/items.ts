import type { Value } from "@kernlet/graph";
import type { DataType } from "@kernlet/tensor-types";

/** Tensors whose number is known only when the model runs. Each method writes the nodes that it needs. */
export interface Bundle {
  /** Present if the tensors lie end to end along this axis already, and cannot be told apart. */
  readonly joinedAlong?: number;
  /** An int64 scalar. */
  length(): Value;
  /** @param index A scalar, which may count from the end. */
  at(index: Value): Value;
  /** All of them, end to end along `axis`, or else stacked along a new first axis. */
  pack(axis?: number): Value;
}

/** A list of tensors: those of a bundle, if it has one, and then some that are known when the model is read. */
export interface Sequence {
  readonly holds: DataType;
  readonly head?: Bundle;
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

/** The numbers in a small constant of integers or bools. */
export function numbersIn({ read, dtype, shape }: Value): number[] | undefined {
  const isSmall = /^(bool|int32|int64)$/.test(dtype) && shape.length < 2 && (shape[0] ?? 1) <= 1024;
  return read && isSmall ? Array.from(read().data as ArrayLike<number | bigint>, Number) : undefined;
}
