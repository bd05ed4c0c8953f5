import { KernletError } from "@kernlet/tensor-types";
import { type Element, elementBytes, isUnsigned } from "../ir/elements.ts";
import type { Memory } from "../ir/nodes.ts";

/** The type of a scalar or a vector. */
export interface Type {
  readonly element: Element;
  readonly lanes: number;
}

const LONGEST_NAME = 40;

export function scalar(element: Element): Type {
  return { element, lanes: 1 };
}

export function withElement({ lanes }: Type, element: Element): Type {
  return { element, lanes };
}

export function halved({ element, lanes }: Type): Type {
  return { element, lanes: lanes / 2 };
}

/** The integer type with as many lanes of the same size. */
export function integerType({ element, lanes }: Type, sign: "i" | "u"): Type {
  return { element: `${sign}${element === "bool" ? 32 : 8 * elementBytes(element)}` as Element, lanes };
}

/** The least and the greatest number of an integer type. */
export function integerLimits(element: Element): [least: bigint, most: bigint] {
  const span = 1n << BigInt(8 * elementBytes(element));
  return isUnsigned(element) ? [0n, span - 1n] : [-span / 2n, span / 2n - 1n];
}

export function sequence<T>(length: number, item: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => item(index));
}

export function call(name: string, args: readonly string[]): string {
  return `${name}(${args.join(", ")})`;
}

/** Parenthesises an expression unless it can be an operand as it is. Every binary operator is printed with spaces. */
export function group(expression: string): string {
  let depth = 0;
  for (const character of expression) {
    if ("([{".includes(character)) depth++;
    else if (")]}".includes(character)) depth--;
    else if (depth === 0 && (character === " " || character === "-")) return `(${expression})`;
  }
  return expression;
}

export function infix(left: string, operator: string, right: string): string {
  return `${group(left)} ${operator} ${group(right)}`;
}

/** An index moved on by a constant. */
export function offsetBy(index: string, offset: number): string {
  if (index === "0") return `${offset}`;
  return offset === 0 ? index : `${index} ${offset < 0 ? "-" : "+"} ${Math.abs(offset)}`;
}

/** Digits that read back as exactly this finite float, and never as an integer. */
export function floatDigits(element: Element, value: number): string {
  const short = Number(value.toPrecision(6));
  const rounded = element === "f64" ? value : Math.fround(short) === value ? short : Number(value.toPrecision(9));
  const digits = Object.is(value, -0) ? "-0" : `${rounded}`;
  return /[.e]/.test(digits) ? digits : `${digits}.0`;
}

/** The nearest f16, ties to even. */
export function roundToHalf(value: number): number {
  const magnitude = Math.abs(value);
  if (magnitude >= 65520) return value * Infinity;
  // Adding a float64 whose last bit is worth as much as the f16's rounds the other bits away.
  const rounder = 2 ** (Math.max(Math.floor(Math.log2(magnitude)), -14) + 42);
  return Math.sign(value) * (magnitude + rounder - rounder);
}

/** Any text as the tail of an identifier. Callers put a fixed head before it, which keeps it clear of keywords. */
export function identifierPart(name: string): string {
  return name.slice(0, LONGEST_NAME).replace(/\W/g, "_");
}

/** A distinct identifier for each memory. */
export function nameMemories(memories: readonly Memory[]): Map<Memory, string> {
  const names = new Map<Memory, string>();
  const taken = new Set<string>();
  for (const memory of memories) {
    const head = { input: "in_", output: "out_", scratch: "", shared: "" }[memory.role];
    let name = head + identifierPart(memory.name);
    while (taken.has(name)) name += `_${memory.position}`;
    taken.add(name);
    names.set(memory, name);
  }
  return names;
}

export function unsupported(problem: string): KernletError {
  return new KernletError("Unsupported", problem);
}
