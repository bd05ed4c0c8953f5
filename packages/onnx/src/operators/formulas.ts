// What rows build their element-wise formulas of. The nodes fuse into one loop.
import type { Value } from "@kernlet/graph";
import { elementCount, tensor } from "@kernlet/tensor-types";
import type { NodeReader } from "../reading/node.ts";

export function isFloat({ dtype }: Pick<Value, "dtype">): boolean {
  return dtype.startsWith("float");
}

/** The number in a constant that holds just one. */
export function numberIn(value: Value): number | undefined {
  return value.read && elementCount(value.shape) === 1 ? Number(value.read().data[0]) : undefined;
}

/** `x * factor + offset`. */
export function affine(n: NodeReader, x: Value, factor: number, offset = 0): Value {
  const product = factor === 1 ? x : n.op("multiply", [x, factor]);
  return offset === 0 ? product : n.op("add", [product, offset]);
}

/** The bools that a comparison gives. */
export function compare(n: NodeReader, operator: string, a: Value, b: Value | number): Value {
  return n.op(operator, [a, b], {}, "bool");
}

/** `a` where the condition holds, and else `b`. */
export function choose(n: NodeReader, condition: Value, a: Value, b: Value | number): Value {
  const other = typeof b === "number" ? n.writer.constant(tensor(a.dtype as "float32", [], [b])) : b;
  return n.op("select", [condition, a, other], {}, a.dtype);
}

/** Applies a formula for floats. Integers go through float64, and are rounded toward zero. */
export function inFloats(n: NodeReader, x: Value, formula: (x: Value) => Value): Value {
  return isFloat(x) ? formula(x) : n.cast(formula(n.cast(x, "float64")), x.dtype);
}
