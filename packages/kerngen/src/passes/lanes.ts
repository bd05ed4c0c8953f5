// A value that WGSL has no type for is a list of lanes: a pair for 64 bits, an extended i32 for a narrow integer.
import type { KernelBuilder } from "../ir/builder.ts";
import { type Element, elementBytes, isFloat, isNarrow, isUnsigned } from "../ir/elements.ts";
import { constant, Value } from "../ir/value.ts";
import { unsupported } from "../text/syntax.ts";
import * as pairs from "./pairs.ts";

export type Lane = Value | pairs.Pair;

export function is64Bits(element: Element): boolean {
  return elementBytes(element) === 8;
}

/** The 32-bit scalars that hold some lanes, low halves first. */
export function wordsOf(lanes: readonly Lane[]): Value[] {
  return lanes.flatMap((lane) => (lane instanceof Value ? [lane] : [lane.low, lane.high]));
}

/** The reverse of {@link wordsOf}. */
export function lanesOfWords(words: readonly Value[], element: Element): readonly Lane[] {
  if (!is64Bits(element)) return words;
  return Array.from({ length: words.length / 2 }, (_, i) => ({ low: words[2 * i], high: words[2 * i + 1] }));
}

export function constantLane(element: Element, literal: number | bigint): Lane {
  if (!is64Bits(element)) return constant(isNarrow(element) ? "i32" : element, literal);
  if (element !== "f64") return pairs.constantPair(BigInt(literal));
  return pairs.constantPair(new BigUint64Array(Float64Array.of(Number(literal)).buffer)[0]);
}

/** The narrow integer that starts at a bit of an i32. */
function extract(word: Value, element: Element, firstBit: number): Value {
  const bits = 8 * elementBytes(element);
  if (isUnsigned(element)) return word.shr(firstBit).and(2 ** bits - 1);
  return word.shl(32 - bits - firstBit).shr(32 - bits);
}

function bitcastLanes(lanes: readonly Lane[], from: Element, to: Element, count: number): readonly Lane[] {
  if (from === "f16" || to === "f16") throw unsupported(`WGSL cannot bitcast ${from} to ${to}`);
  const [fromBits, toBits] = [8 * elementBytes(from), 8 * elementBytes(to)];
  let words = wordsOf(lanes);
  if (isNarrow(from)) {
    const packed: Value[] = [];
    for (const [i, lane] of words.entries()) {
      const [at, bits] = [(i * fromBits) >> 5, lane.and(2 ** fromBits - 1).shl(i * fromBits)];
      packed[at] = packed[at]?.or(bits) ?? bits;
    }
    words = packed;
  }
  if (!isNarrow(to)) {
    const cast = words.map((word) => word.bitcast(is64Bits(to) ? "u32" : to));
    return lanesOfWords(cast, to);
  }
  return Array.from({ length: count }, (_, i) =>
    extract(words[(i * toBits) >> 5].bitcast("i32"), to, (i * toBits) & 31),
  );
}

function convertLane(x: Lane, from: Element, to: Element): Lane {
  if (x instanceof Value) return pairs.toPair(isFloat(from) ? x.to("f32") : x, to === "i64");
  if (isFloat(to)) return pairs.toFloat(x, from === "i64").to(to);
  return is64Bits(to) ? x : x.low.bitcast(to);
}

/** One lane of an operation that takes or gives 64 bits. */
function computeOnPairs(k: KernelBuilder, value: Value, operands: readonly Lane[]): Lane {
  const { op, element } = value;
  const from = value.args[0].element;
  const [a, b, c] = operands as readonly pairs.Pair[];
  if (op === "select") return pairs.choose(operands[0] as Value, b, c);
  if (element === "f64" || from === "f64") throw unsupported(`WGSL has no f64, so it cannot ${op} one`);
  const isSigned = from === "i64";
  switch (op) {
    case "convert":
      return convertLane(operands[0], from, element);
    case "add":
      return pairs.add(a, b);
    case "sub":
      return pairs.subtract(a, b);
    case "mul":
      return pairs.multiply(a, b);
    case "div":
      return pairs.divide(k, a, b, isSigned).quotient;
    case "rem":
      return pairs.divide(k, a, b, isSigned).remainder;
    case "min":
      return pairs.choose(pairs.isLess(a, b, isSigned), a, b);
    case "max":
      return pairs.choose(pairs.isLess(b, a, isSigned), a, b);
    case "and":
    case "or":
    case "xor":
      return pairs.byHalves(a, b, (x, y) => x[op](y));
    case "shl":
      return pairs.shiftLeft(a, b.low);
    case "shr":
      return pairs.shiftRight(a, b.low, isSigned);
    case "eq":
      return pairs.isEqual(a, b);
    case "ne":
      return pairs.isEqual(a, b).not();
    case "lt":
      return pairs.isLess(a, b, isSigned);
    case "le":
      return pairs.isLess(b, a, isSigned).not();
    default:
      throw unsupported(`WGSL has no ${op} of ${from}`);
  }
}

/**
 * The lanes of `value`, from those of its operands.
 * @param onScalars Does the operation on one lane of at most 32 bits.
 * @throws `Unsupported` for f64 as anything but bits.
 */
export function computeLanes(
  k: KernelBuilder,
  value: Value,
  args: readonly (readonly Lane[])[],
  onScalars: (operands: readonly Value[]) => Value,
): readonly Lane[] {
  const { op, element, lanes, detail } = value;
  const [a, b, c] = args;
  const each = (lane: (i: number) => Lane): Lane[] => Array.from({ length: lanes }, (_, i) => lane(i));
  switch (op) {
    case "bitcast":
      return bitcastLanes(a, value.args[0].element, element, lanes);
    case "splat":
      return each(() => a[0]);
    case "lane":
      return [a[detail as number]];
    case "vector":
      return args.flat();
    case "shuffle":
      return (detail as readonly number[]).map((pick) => a[pick] ?? b[pick - lanes]);
    case "dot": {
      const products = wordsOf(a).map((x, i) => x.mul(b[i] as Value));
      const perLane = products.length / lanes;
      return wordsOf(c).map((sum, i) => products.slice(i * perLane, (i + 1) * perLane).reduce((x, y) => x.add(y), sum));
    }
    default:
      return each((i) => {
        const operands = args.map((arg) => arg[i]);
        if (is64Bits(element) || is64Bits(value.args[0].element)) return computeOnPairs(k, value, operands);
        const result = onScalars(wordsOf(operands));
        return isNarrow(element) ? extract(result, element, 0) : result;
      });
  }
}
