import { typeInfo } from "@kernlet/tensor-types";
import fc from "fast-check";
import { convertPattern } from "./reference.ts";

const FLOAT_TYPES = ["float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32"];

function anyPattern(dtype) {
  return fc.bigInt(0n, (1n << BigInt(typeInfo(dtype).bits)) - 1n);
}

/** Patterns of `dtype`: any at all, and those on or beside the tie between two neighbours in some float type. */
export function patternsOf(dtype) {
  const { bits } = typeInfo(dtype);
  const nearTie = fc
    .tuple(
      fc.constantFrom(...FLOAT_TYPES).chain((type) => fc.tuple(fc.constant(type), anyPattern(type))),
      fc.bigInt(-1n, 1n),
    )
    .map(([[type, pattern], nudge]) => {
      const next = BigInt.asUintN(typeInfo(type).bits, pattern + 1n);
      const neighbours = [pattern, next].map((end) => convertPattern(end, type, dtype));
      const [low, high] = neighbours.map((end) => (end === "nan" ? 0n : end));
      return BigInt.asUintN(bits, (low + high) / 2n + nudge);
    });
  return fc.oneof(anyPattern(dtype), nearTie);
}

/** `length` items that go round `items`. */
export function cycle(items, length) {
  return Array.from({ length }, (_, i) => items[i % items.length]);
}

/** The first place where two long lists differ, which reads better than their whole difference. */
export function firstDifference(actual, expected) {
  if (actual.length !== expected.length) return { length: actual.length, expected: expected.length };
  const at = expected.findIndex((item, i) => !Object.is(item, actual[i]));
  return at < 0 ? undefined : { at, actual: actual[at], expected: expected[at] };
}
