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

/** The float32 sum of what `term` makes of each element. */
export function floatSum(term?: Reduction["term"]): Reduction {
  const sum: Reduction = { type: { dtype: "float32" }, start: constant("f32", 0), combine: (a, b) => a.add(b) };
  return term ? { ...sum, term } : sum;
}

/** The float32 maximum of what `term` makes of each element. */
export function floatMax(term?: Reduction["term"]): Reduction {
  return { ...floatSum(term), start: constant("f32", -Infinity), combine: (a, b) => b.max(a) };
}
