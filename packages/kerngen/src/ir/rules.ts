import { type Element, elementBytes, invalidKernel, isFloat, isNarrow, isUnsigned } from "./elements.ts";
import type { Arithmetic, Comparison } from "./nodes.ts";

/** Which elements each operation takes: f for floats, i for wide integers, n for narrow ones, b for bool. */
const TAKES: Readonly<Record<Arithmetic | Comparison, string>> = {
  add: "fin",
  sub: "fin",
  mul: "fin",
  div: "fi",
  rem: "i",
  min: "fin",
  max: "fin",
  and: "ib",
  or: "ib",
  xor: "ib",
  shl: "i",
  shr: "i",
  neg: "f",
  abs: "f",
  sqrt: "f",
  floor: "f",
  ceil: "f",
  trunc: "f",
  round: "f",
  mulAdd: "f",
  eq: "fi",
  ne: "fi",
  lt: "fi",
  le: "fi",
};

export function checkOperation(op: Arithmetic | Comparison, element: Element): void {
  const group = isFloat(element) ? "f" : element === "bool" ? "b" : isNarrow(element) ? "n" : "i";
  if (!TAKES[op].includes(group) || (op === "mul" && elementBytes(element) === 1)) {
    throw invalidKernel(`${op} is not defined on ${element}`);
  }
}

/** A literal as `element` holds it: an f32 rounded, integers wrapped, and 64-bit integers as bigints. Printers round an f16. */
export function normalizeLiteral(element: Element, literal: number | bigint): number | bigint {
  if (element === "f32") return Math.fround(Number(literal));
  if (isFloat(element)) return Number(literal);
  if (typeof literal === "number" && !Number.isInteger(literal)) throw invalidKernel(`${literal} is not an ${element}`);
  if (element === "bool") return literal ? 1 : 0;
  if (element === "i32" && typeof literal === "number") return literal | 0;
  const bits = 8 * elementBytes(element);
  const wrapped = (isUnsigned(element) ? BigInt.asUintN : BigInt.asIntN)(bits, BigInt(literal));
  return bits === 64 ? wrapped : Number(wrapped);
}

/** Arithmetic on constant indices, which lets unrolled code address memory by fixed offsets. */
export function foldIndices(op: Arithmetic, a: number, b: number): number | undefined {
  switch (op) {
    case "add":
      return a + b;
    case "sub":
      return a - b;
    case "mul":
      return Math.imul(a, b);
    case "div":
      return b && Math.trunc(a / b);
    case "rem":
      return b ? a % b : a;
    case "min":
      return Math.min(a, b);
    case "max":
      return Math.max(a, b);
    default:
      return undefined;
  }
}
