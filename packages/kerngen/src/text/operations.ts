import { type Element, elementBytes, isFloat, isUnsigned } from "../ir/elements.ts";
import type { Arithmetic } from "../ir/nodes.ts";
import { typeName } from "../ir/value.ts";
import type { Dialect } from "./dialect.ts";
import { group, halved, infix, integerLimits, integerType, type Type, withElement } from "./syntax.ts";

const BOOL_OPERATORS = { and: "&&", or: "||", xor: "!=" } as const;
const OPERATORS = { add: "+", sub: "-", mul: "*", div: "/", rem: "%", and: "&", or: "|", xor: "^" } as const;

/** An operation on operands for which the language's own operator is right. */
export function plainArithmetic(op: string, [a, b]: readonly string[]): string | undefined {
  return Object.hasOwn(OPERATORS, op) ? infix(a, OPERATORS[op as keyof typeof OPERATORS], b) : undefined;
}

/** An operation with the IR's meaning for every operand, in terms of a dialect's primitives. */
export function arithmetic(dialect: Dialect, op: Arithmetic, type: Type, args: readonly string[]): string {
  const { element } = type;
  const onHalves = (halves: readonly string[]): string => arithmetic(dialect, op, halved(type), halves);
  const binary = (body: () => string[]): string =>
    dialect.invoke(
      {
        name: `${op}_${typeName(type)}`,
        operation: op,
        result: type,
        parameters: { a: type, b: type },
        body,
        onHalves,
      },
      args,
    );
  switch (op) {
    case "neg":
      return `-${group(args[0])}`;
    case "and":
    case "or":
    case "xor": {
      const isLogical = element === "bool" && (type.lanes === 1 || (op === "xor" && dialect.hasBoolVectors));
      return infix(args[0], (isLogical ? BOOL_OPERATORS : OPERATORS)[op], args[1]);
    }
    case "add":
    case "sub":
    case "mul":
      if (isFloat(element) || isUnsigned(element) || dialect.wrapsSigned) return infix(args[0], OPERATORS[op], args[1]);
      return binary(() => [`return ${wrapping(dialect, type, OPERATORS[op])};`]);
    case "div":
    case "rem":
      return isFloat(element) ? infix(args[0], "/", args[1]) : binary(() => totalDivision(dialect, op, type));
    case "shl":
    case "shr":
      return binary(() => [`return ${shift(dialect, op, type)};`]);
    case "min":
    case "max": {
      const [left, right] = op === "min" ? "ab" : "ba";
      return binary(() => [`return ${dialect.select(type, dialect.compare("lt", type, left, right), "a", "b")};`]);
    }
    default:
      return dialect.floatFunction(op, type, args);
  }
}

function wrapping(dialect: Dialect, type: Type, operator: string): string {
  const unsigned = integerType(type, "u");
  const [a, b] = ["a", "b"].map((name) => dialect.bitcast(type, unsigned, name));
  return dialect.bitcast(unsigned, type, infix(a, operator, b));
}

function shift(dialect: Dialect, op: "shl" | "shr", type: Type): string {
  const unsigned = integerType(type, "u");
  const mask = dialect.constant(unsigned, 8 * elementBytes(type.element) - 1);
  const count = infix(dialect.bitcast(type, unsigned, "b"), "&", mask);
  if (op === "shr") return infix("a", ">>", count);
  return dialect.bitcast(unsigned, type, infix(dialect.bitcast(type, unsigned, "a"), "<<", count));
}

/** Divides by 1 wherever the division would trap. */
function totalDivision(dialect: Dialect, op: "div" | "rem", type: Type): string[] {
  const bool = withElement(type, "bool");
  const equals = (name: string, literal: number | bigint): string =>
    dialect.compare("eq", type, name, dialect.constant(type, literal));
  let traps = equals("b", 0);
  if (!isUnsigned(type.element)) {
    const overflows = arithmetic(dialect, "and", bool, [equals("a", integerLimits(type.element)[0]), equals("b", -1)]);
    traps = arithmetic(dialect, "or", bool, [traps, overflows]);
  }
  const byZero = op === "div" ? dialect.constant(type, 0) : "a";
  return [
    `${dialect.declare(type, "divisor", dialect.select(type, traps, dialect.constant(type, 1), "b"))};`,
    `return ${dialect.select(type, equals("b", 0), byZero, infix("a", OPERATORS[op], "divisor"))};`,
  ];
}

/** The IR's conversion: from a float to an integer it saturates, and NaN gives 0. */
export function convert(dialect: Dialect, from: Type, to: Type, value: string): string {
  if (!isFloat(from.element) || isFloat(to.element)) return dialect.cast(from, to, value);
  // An integer's limits are no f16.
  if (from.element === "f16") {
    const wide = withElement(from, "f32");
    return convert(dialect, wide, to, dialect.cast(from, wide, value));
  }
  const body = (): string[] => {
    const [least, most] = integerLimits(to.element);
    const [low, high] = [least, most + 1n].map((limit) => dialect.constant(from, Number(limit)));
    const below = (op: "lt" | "le", left: string, right: string): string => dialect.compare(op, from, left, right);
    const fits = arithmetic(dialect, "and", withElement(from, "bool"), [below("lt", low, "a"), below("lt", "a", high)]);
    const raised = dialect.select(
      to,
      below("le", "a", low),
      dialect.constant(to, least),
      dialect.cast(from, to, "safe"),
    );
    return [
      `${dialect.declare(from, "safe", dialect.select(from, fits, "a", dialect.constant(from, 0)))};`,
      `${dialect.declare(to, "raised", raised)};`,
      `return ${dialect.select(to, below("le", high, "a"), dialect.constant(to, most), "raised")};`,
    ];
  };
  const name = `${to.element}_from_${typeName(from)}`;
  const operation = from.element === "f32" && to.element === "i32" ? "convert" : undefined;
  const onHalves = ([half]: readonly string[]): string => convert(dialect, halved(from), halved(to), half);
  return dialect.invoke({ name, operation, result: to, parameters: { a: from }, body, onHalves }, [value]);
}

/** An i32 value limited to the range of a narrow type. */
export function clamp(dialect: Dialect, type: Type, element: Element, value: string): string {
  const [least, most] = integerLimits(element).map((limit) => dialect.constant(type, limit));
  return arithmetic(dialect, "min", type, [arithmetic(dialect, "max", type, [value, least]), most]);
}

export function shuffle(dialect: Dialect, type: Type, args: readonly string[], picks: readonly number[]): string {
  if (dialect.shuffle) return dialect.shuffle(args, picks);
  const lanes = picks.map((pick) => dialect.lane(type, pick < type.lanes ? "a" : "b", pick % type.lanes));
  const name = `pick_${picks.join("_")}_${typeName(type)}`;
  const body = (): string[] => [`return ${dialect.vector(type, lanes)};`];
  return dialect.invoke({ name, result: type, parameters: { a: type, b: type }, body }, args);
}

/** The even or odd lanes of a narrow vector, widened in place to the signed type of twice their size. */
function widenHalf(dialect: Dialect, type: Type, name: string, odd: boolean): string {
  const bits = 8 * elementBytes(type.element);
  const wide = { element: `${type.element[0]}${2 * bits}` as Element, lanes: type.lanes / 2 };
  const count = dialect.constant(wide, bits);
  const pairs = dialect.bitcast(type, wide, name);
  const high = odd ? pairs : arithmetic(dialect, "shl", wide, [pairs, count]);
  return dialect.bitcast(wide, integerType(wide, "i"), arithmetic(dialect, "shr", wide, [high, count]));
}

/** `addDot`, with the arguments `a` of `type`, `b` and the sum. Bytes go by way of two 16-bit dot products. */
export function dot(dialect: Dialect, type: Type, args: readonly string[]): string {
  const other = integerType(type, "i");
  const sum: Type = { element: "i32", lanes: (type.lanes * elementBytes(type.element)) / 4 };
  const step = (odd: boolean, total: string): string => {
    const factors = [widenHalf(dialect, type, "a", odd), widenHalf(dialect, other, "b", odd)];
    if (type.element !== "i16") return dot(dialect, { element: "i16", lanes: 2 * sum.lanes }, [...factors, total]);
    return arithmetic(dialect, "add", sum, [total, arithmetic(dialect, "mul", sum, factors)]);
  };
  const body = (): string[] => [`${dialect.declare(sum, "even", step(false, "c"))};`, `return ${step(true, "even")};`];
  const parameters = { a: type, b: other, c: sum };
  const onHalves =
    type.element === "i16" ? (halves: readonly string[]) => dot(dialect, halved(type), halves) : undefined;
  const name = `dot_${typeName(type)}`;
  return dialect.invoke({ name, operation: "dot", result: sum, parameters, body, onHalves }, args);
}
