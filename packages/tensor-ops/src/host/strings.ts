import { KernletError, type Shape, type Tensor, tensor, zeros } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";
import { matcherOf } from "./pattern.ts";

function stringsOf({ data }: Tensor): string[] {
  return data as string[];
}

/** Lists of any lengths along a new last axis. */
function padded(shape: Shape, lists: readonly string[][], filler: string): Tensor {
  const width = lists.reduce((most, { length }) => Math.max(most, length), 0);
  const result = zeros("string", [...shape, width]);
  for (const at of result.data.keys()) result.data[at] = lists[Math.floor(at / width)][at % width] ?? filler;
  return result;
}

/** Strings that are doubled again and again would soon fill the heap. */
const MOST_JOINED_CHARACTERS = 2 ** 27;

/** Joins the strings of two tensors of one shape. */
export const joinStrings: HostFunction<null> = {
  name: "joinStrings",
  run([a, b]) {
    const total = stringsOf(a).reduce((sum, text, at) => sum + text.length + stringsOf(b)[at].length, 0);
    if (total > MOST_JOINED_CHARACTERS) {
      throw new KernletError("LimitExceeded", `the strings would take over ${MOST_JOINED_CHARACTERS} characters`);
    }
    const joined = stringsOf(a).map((text, at) => text + stringsOf(b)[at]);
    return [tensor("string", a.shape, joined)];
  },
};

/** The options of `splitStrings`. */
export interface SplitStringsOptions {
  /** Without one, runs of spaces divide, and those at the ends are dropped. */
  readonly delimiter?: string;
  /** What is left after so many cuts stays whole. */
  readonly mostCuts?: number;
}

/** Gives each string's parts, and their number. */
export const cutStrings: HostFunction<SplitStringsOptions> = {
  name: "cutStrings",
  run([input], { delimiter, mostCuts = Infinity }) {
    const lists = stringsOf(input).map((text) => {
      const pieces = text ? text.split(delimiter || " ") : [];
      const kept = [...pieces.keys()].filter((at) => delimiter || pieces[at]);
      const parts = kept.slice(0, mostCuts).map((at) => pieces[at]);
      if (kept.length > mostCuts)
        parts.push(pieces.slice(kept[mostCuts], kept[kept.length - 1] + 1).join(delimiter || " "));
      return parts;
    });
    const counts = lists.map(({ length }) => length);
    return [padded(input.shape, lists, ""), tensor("int64", input.shape, counts)];
  },
};

/** The options of `normalizeStrings`. */
export interface NormalizeStringsOptions {
  /** Strings to drop. */
  readonly stopWords?: readonly string[];
  /** Whether a stop word is dropped only in its own case. */
  readonly matchCase?: boolean;
  readonly toCase?: "lower" | "upper";
  /** Whether only the letters from A to Z have a case. */
  readonly ascii?: boolean;
}

/** Drops stop words, and changes the case of the rest. */
export const cleanStrings: HostFunction<NormalizeStringsOptions> = {
  name: "cleanStrings",
  run([input], { stopWords = [], matchCase, toCase, ascii }) {
    // A letter at a time, as C does it: none becomes two, or depends on its neighbours.
    const inCase = (text: string, wanted?: string): string =>
      text.replace(ascii ? /[a-z]/gi : /./gu, (letter) => {
        const [changed, more] = wanted === "upper" ? letter.toUpperCase() : letter.toLowerCase();
        return more && wanted === "upper" ? letter : changed;
      });
    const keyOf = (text: string): string => (matchCase || stopWords.length === 0 ? text : inCase(text));
    const dropped = new Set(stopWords.map(keyOf));
    const kept = stringsOf(input).filter((text) => !dropped.has(keyOf(text)));
    const words = kept.length > 0 ? kept.map((text) => (toCase ? inCase(text, toCase) : text)) : [""];
    return [tensor("string", input.shape.with(-1, words.length), words)];
  },
};

/** Whether each string matches a pattern from its start to its end. */
export const matchStrings: HostFunction<{ readonly pattern: string }> = {
  name: "matchStrings",
  run([input], { pattern }) {
    const endOf = matcherOf(pattern);
    return [
      tensor(
        "bool",
        input.shape,
        stringsOf(input).map((text) => endOf(text, 0) === text.length),
      ),
    ];
  },
};

/** The options of `tokenize`. */
export interface TokenizeOptions {
  /** Each in turn cuts up what those before it have left. */
  readonly patterns: readonly string[];
  /** Whether the patterns match what lies between the tokens, and not the tokens. */
  readonly between?: boolean;
  /** A token of fewer characters is dropped. 1 by default. */
  readonly shortest?: number;
  /** Puts the characters 2 and 3 around each string's tokens. */
  readonly marks?: boolean;
  /** What follows the tokens of a string that has fewer than another. */
  readonly filler?: string;
}

/** Gives each string's tokens. */
export const findTokens: HostFunction<TokenizeOptions> = {
  name: "findTokens",
  run([input], { patterns, between, shortest = 1, marks, filler = "" }) {
    const isLongEnough = (token: string): boolean => [...token].length >= shortest;
    const cut = (text: string, endOf: ReturnType<typeof matcherOf>): string[] => {
      const tokens: string[] = [];
      let done = 0;
      for (let at = 0; at < text.length; ) {
        const end = endOf(text, at);
        if (end > at && (between || isLongEnough(text.slice(at, end)))) {
          tokens.push(between ? text.slice(done, at) : text.slice(at, end));
          at = done = end;
        } else at += (text.codePointAt(at) as number) > 0xffff ? 2 : 1;
      }
      return between ? [...tokens, text.slice(done)].filter(isLongEnough) : tokens;
    };
    let lists = stringsOf(input).map((text) => [text]);
    for (const endOf of patterns.map(matcherOf))
      lists = lists.map((texts) => texts.flatMap((text) => cut(text, endOf)));
    const isMarked = marks && lists.some(({ length }) => length > 0);
    return [padded(input.shape, isMarked ? lists.map((tokens) => ["\x02", ...tokens, "\x03"]) : lists, filler)];
  },
};
