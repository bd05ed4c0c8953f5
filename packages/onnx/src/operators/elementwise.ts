import type { Value } from "@kernlet/graph";
import type { NodeReader, Row, Rows } from "../reading/node.ts";
import { choose, compare, inFloats, isFloat } from "./formulas.ts";

/** The two operands. Before version 7, the second may be lined up with any axis of the first. */
function pairOf(n: NodeReader): Value[] {
  const [a, b] = [n.input(0), n.input(1)];
  const isAligned = n.version < 7 && n.flag("broadcast") && n.has("axis");
  if (n.version < 7) n.ignore("axis");
  return [a, isAligned ? n.op("alignAt", [b, a], { axis: n.int("axis") }) : b];
}

function arithmetic(operator: string): Row {
  return (n) => n.op(operator, pairOf(n));
}

function test(operator: string): Row {
  return (n) => n.op(operator, pairOf(n), {}, "bool");
}

function combineAll(n: NodeReader, operator: string): Value {
  return n.inputs().reduce((total, next) => n.op(operator, [total, next]));
}

/** An input in a type that comparisons take. Every float8 is a float32 too. */
function comparable(n: NodeReader): Value {
  return n.input().dtype === "float64" ? n.input() : n.cast(n.input(), "float32");
}

export const elementwise: Rows = {
  Abs: "abs",
  Acos: "acos",
  Acosh: "acosh",
  Add: arithmetic("add"),
  And: test("logicalAnd"),
  Asin: "asin",
  Asinh: "asinh",
  Atan: (n) => n.op("atan2", [n.input(), 1]),
  Atanh: "atanh",
  BitShift: (n) => n.op("shiftBits", n.inputs(), { left: n.choice("direction", { LEFT: true, RIGHT: false }) }),
  BitwiseAnd: "bitwiseAnd",
  BitwiseNot: "bitwiseNot",
  BitwiseOr: "bitwiseOr",
  BitwiseXor: "bitwiseXor",
  Ceil: "ceil",
  Cos: "cos",
  Cosh: "cosh",
  Div: arithmetic("divide"),
  Equal: test("equal"),
  Erf: (n) => inFloats(n, n.input(), (x) => n.op("erf", [x])),
  Exp: "exp",
  Expm1: "expm1",
  Floor: "floor",
  Greater: test("greater"),
  GreaterOrEqual: test("greaterEqual"),
  IsInf(n) {
    const [x, up, down] = [comparable(n), n.flag("detect_positive", true), n.flag("detect_negative", true)];
    // Nothing equals NaN.
    return compare(n, "equal", up && down ? n.op("abs", [x]) : x, up ? Infinity : down ? -Infinity : NaN);
  },
  IsNaN(n) {
    const x = comparable(n);
    return compare(n, "notEqual", x, x);
  },
  Less: test("less"),
  LessOrEqual: test("lessEqual"),
  Log: "log",
  Log1p: "log1p",
  Max: (n) => combineAll(n, isFloat(n.input()) ? "greatest" : "maximum"),
  Mean: (n) => n.op("divide", [combineAll(n, "add"), n.inputs().length]),
  Min: (n) => combineAll(n, isFloat(n.input()) ? "least" : "minimum"),
  Mod(n) {
    const [[a, b], floors] = [pairOf(n), !n.flag("fmod")];
    if (isFloat(a)) return n.op("floatRemainder", [a, b], { floors });
    return floors ? n.op("floorMod", [a, b]) : n.op("subtract", [a, n.op("multiply", [n.op("divide", [a, b]), b])]);
  },
  Mul: arithmetic("multiply"),
  Neg: "negate",
  Not: "logicalNot",
  Or: test("logicalOr"),
  Pow: arithmetic("power"),
  Reciprocal: "reciprocal",
  Round: "round",
  Sign(n) {
    const [x, sign] = [n.input(), n.op("sign", [n.input()])];
    return isFloat(x) ? choose(n, compare(n, "equal", x, x), sign, x) : sign;
  },
  Sin: "sin",
  Sinh: "sinh",
  Sqrt: "sqrt",
  Sub: arithmetic("subtract"),
  Sum: (n) => combineAll(n, "add"),
  Tan: "tan",
  Where: (n) => n.op("select", n.inputs(), {}, n.input(1).dtype),
  Xor: test("notEqual"),
};
