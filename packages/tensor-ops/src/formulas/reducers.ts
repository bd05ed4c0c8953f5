import { storageElement } from "@kernlet/convert";
import { constant, type Element, type Value } from "@kernlet/kerngen";
import { type DataType, typeInfo } from "@kernlet/tensor-types";
import type { Reduction } from "../trace/backend.ts";

/** A way to combine many values into one. `all` and `any` take every number but 0 as true. */
export type Reducer = "sum" | "product" | "min" | "max" | "all" | "any";

/** Combines the result so far with one more value. */
export const COMBINERS: Readonly<Record<Reducer, (total: Value, next: Value) => Value>> = {
  sum: (total, next) => total.add(next),
  product: (total, next) => total.mul(next),
  min: (total, next) => next.min(total),
  max: (total, next) => next.max(total),
  all: (total, next) => total.to("bool").and(next.to("bool")).to(total.element),
  any: (total, next) => total.to("bool").or(next.to("bool")).to(total.element),
};

/** What a reducer gives for no values of a type, as an `element`. */
export function neutral(reducer: Reducer, dtype: DataType, element: Element): Value {
  if (reducer !== "min" && reducer !== "max") return constant(element, reducer === "sum" || reducer === "any" ? 0 : 1);
  const { kind, bits } = typeInfo(dtype);
  if (kind === "float") return constant(element, reducer === "min" ? Infinity : -Infinity);
  const least = kind === "int" ? -(1n << BigInt(bits - 1)) : 0n;
  return constant(element, reducer === "min" ? least + (1n << BigInt(bits)) - 1n : least);
}

/** The sum of what `term` makes of each element, in float32 unless `dtype` is float64. */
export function floatSum(term?: Reduction["term"], dtype: DataType = "float32"): Reduction {
  const sum: Reduction = { type: { dtype }, start: constant(storageElement(dtype), 0), combine: COMBINERS.sum };
  return term ? { ...sum, term } : sum;
}

/** The maximum of what `term` makes of each element, in the same types. */
export function floatMax(term?: Reduction["term"], dtype: DataType = "float32"): Reduction {
  return { ...floatSum(term, dtype), start: constant(storageElement(dtype), -Infinity), combine: COMBINERS.max };
}
