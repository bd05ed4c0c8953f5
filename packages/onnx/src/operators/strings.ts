import type { Value } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { damaged, overLimit, Unsupported } from "../errors.ts";
import type { NodeReader, Rows } from "../reading/node.ts";
import { floatsOf, listOf } from "./ml/lists.ts";

/** Each separator of a Tokenizer is one more pass over the text. */
const MOST_SEPARATORS = 256;

/** The length and the column of each n-gram in a pool that lists them by their lengths. */
function gramsOf(n: NodeReader, poolSize: number, columns: readonly number[]): Value {
  const [starts, shortest, longest] = [n.ints("ngram_counts"), n.int("min_gram_length"), n.int("max_gram_length")];
  const grams: number[] = [];
  let at = 0;
  for (const [i, start] of starts.entries()) {
    const [length, end] = [i + 1, starts[i + 1] ?? poolSize];
    if (start !== at || end > poolSize || (end - start) % length !== 0)
      throw damaged("ngram_counts does not fit the pool");
    for (; at < end; at += length) {
      const column = columns[grams.length / 2];
      if (!(column >= 0)) throw damaged("ngram_indexes does not fit the pool");
      grams.push(length, length >= shortest && length <= longest ? column : -1);
    }
  }
  return n.writer.constant(tensor("int32", [grams.length / 2, 2], grams));
}

export const strings: Rows = {
  RegexFullMatch: (n) => n.op("matchPattern", [n.input()], { pattern: n.string("pattern") }, "bool"),
  StringConcat: "concatStrings",
  StringNormalizer(n) {
    const locale = n.string("locale", "");
    // These languages pair their letters I in a way of their own.
    if (/^(tr|az)/.test(locale)) throw new Unsupported(`the locale ${locale}`);
    return n.op("normalizeStrings", [n.input()], {
      stopWords: n.strings("stopwords", []),
      matchCase: n.flag("is_case_sensitive"),
      toCase: n.choice("case_change_action", { NONE: undefined, LOWER: "lower", UPPER: "upper" }, "NONE"),
      ascii: locale === "C" || locale === "POSIX",
    });
  },
  StringSplit(n) {
    const most = n.int("maxsplit", -1);
    const options = { delimiter: n.string("delimiter", ""), mostCuts: most < 0 ? undefined : most };
    return n.writer.node("splitStrings", [n.input()], options, ["string", "int64"]);
  },
  TfIdfVectorizer(n) {
    const [pool, columns] = [listOf(n, "pool"), n.ints("ngram_indexes")];
    const [isCapped, isWeighted] = n.choice("mode", { TF: [false, false], IDF: [true, true], TFIDF: [false, true] });
    const width = columns.reduce((most, column) => Math.max(most, column + 1), 0);
    const args = [n.cast(n.input(), pool.dtype), n.writer.constant(pool), gramsOf(n, pool.shape[0], columns)];
    const counts = n.op("countGrams", args, { width, widestGap: n.int("max_skip_count") }, "float32");
    const [terms, weights] = [isCapped ? n.op("minimum", [counts, 1]) : counts, n.floats("weights", [])];
    if (!isWeighted || weights.length === 0) return terms;
    if (new Set(columns).size < columns.length) throw new Unsupported("weights for n-grams that share a column");
    const ones = n.op("fill", [[width], floatsOf(n, [1])]);
    return n.op("multiply", [terms, n.op("updateElements", [ones, columns, floatsOf(n, weights)])]);
  },
  "com.microsoft.Tokenizer"(n) {
    const given = n.has("separators") ? n.strings("separators") : [n.string("tokenexp")];
    if (given.length > MOST_SEPARATORS) throw overLimit("the number of separators", MOST_SEPARATORS);
    const isByCharacter = given.length === 1 && given[0] === (n.has("separators") ? "" : ".");
    return n.op("tokenize", [n.input()], {
      patterns: isByCharacter ? [".|\\n"] : given,
      between: n.has("separators") && !isByCharacter,
      shortest: n.int("mincharnum"),
      marks: n.flag("mark"),
      filler: n.string("pad_value"),
    });
  },
};
