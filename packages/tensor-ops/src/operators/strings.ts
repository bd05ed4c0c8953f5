import { type CountGramsOptions, tallyGrams } from "../host/grams.ts";
import { matcherOf } from "../host/pattern.ts";
import {
  cleanStrings,
  cutStrings,
  findTokens,
  joinStrings,
  matchStrings,
  type NormalizeStringsOptions,
  type SplitStringsOptions,
  type TokenizeOptions,
} from "../host/strings.ts";
import { requireIntegers, requireRank, requireSameType, requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";
import { broadcast, pinAll } from "../sizes/shapes.ts";
import type { Operand } from "../trace/operand.ts";
import { broadcastTo } from "./filling.ts";

export type { CountGramsOptions, NormalizeStringsOptions, SplitStringsOptions, TokenizeOptions };

function requireStrings(input: Operand): void {
  requireType("the input", input, "string");
}

/** Each string of `a` followed by that of `b`. They are broadcast together. */
export const concatStrings = defineOperator("concatStrings", ["a", "b"], (trace, inputs) => {
  inputs.forEach(requireStrings);
  const shape = pinAll(broadcast(...inputs.map((input) => input.shape)));
  const full = inputs.map((input) => broadcastTo.on(trace, input, shape)[0]);
  return trace.host(joinStrings, full, null, [{ dtype: "string", shape }])[0];
});

/** Each string's parts along a new last axis, padded with empty strings, and their int64 number. */
export const splitStrings = defineOperator(
  "splitStrings",
  ["input"],
  (trace, [input], { delimiter, mostCuts }: SplitStringsOptions) => {
    requireStrings(input);
    requireIntegers("mostCuts", [mostCuts ?? 0], 1, 0);
    const { shape } = input;
    return trace.host(cutStrings, [input], { delimiter, mostCuts }, [
      { dtype: "string", shape: [...shape, -1] },
      { dtype: "int64", shape },
    ]);
  },
  { options: ["delimiter", "mostCuts"] },
);

/** Drops the stop words of `[n]` or `[1, n]`, and may change the case of the rest. If none is left, it gives one `""`. */
export const normalizeStrings = defineOperator(
  "normalizeStrings",
  ["input"],
  (trace, [input], options: NormalizeStringsOptions) => {
    requireStrings(input);
    requireRank("the input", input, 1, 2);
    const { shape } = input;
    if (shape.length === 2) requireShape("the input", input, shape.with(0, 1));
    const length = options.stopWords?.length ? -1 : shape.at(-1) || 1;
    return trace.host(cleanStrings, [input], options, [{ dtype: "string", shape: shape.with(-1, length) }])[0];
  },
  { options: ["stopWords", "matchCase", "toCase", "ascii"] },
);

/** Whether all of each string matches a regular expression, in RE2's syntax without flags. */
export const matchPattern = defineOperator(
  "matchPattern",
  ["input"],
  (trace, [input], { pattern }: { readonly pattern: string }) => {
    requireStrings(input);
    matcherOf(pattern);
    return trace.host(matchStrings, [input], { pattern }, [{ dtype: "bool", shape: input.shape }])[0];
  },
  { options: ["pattern"] },
);

/** Each string's tokens along a new last axis, as the longest matches of regular expressions find them. */
export const tokenize = defineOperator(
  "tokenize",
  ["input"],
  (trace, [input], options: TokenizeOptions) => {
    requireStrings(input);
    options.patterns.forEach(matcherOf);
    return trace.host(findTokens, [input], options, [{ dtype: "string", shape: [...input.shape, -1] }])[0];
  },
  { options: ["patterns", "between", "shortest", "marks", "filler"] },
);

/**
 * How often each of some n-grams occurs along the last axis, as float32. `tokens` holds them one after another, and
 * `grams` a row for each: its length, and the column that counts it, or -1 for none.
 */
export const countGrams = defineOpenOperator(
  "countGrams",
  ["input", "tokens:known", "grams:known"],
  (trace, inputs, { width, widestGap }: CountGramsOptions) => {
    const [input, tokens, grams] = inputs;
    requireSameType([input, tokens]);
    requireRank("the input", input, 1, Infinity);
    requireType("the n-grams", grams, "int32");
    requireIntegers("width and widestGap", [width, widestGap], 2, 0);
    const type = { dtype: "float32", shape: input.shape.with(-1, width) } as const;
    return trace.host(tallyGrams, inputs, { width, widestGap }, [type])[0];
  },
  { options: ["width", "widestGap"] },
);
