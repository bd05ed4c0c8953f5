// A pattern comes from a file, and JavaScript's engine backtracks. So only patterns that stand for a set of characters
// are taken, and rewritten to match one character. That splits alike, since empty tokens are dropped.
import { KernletError, quote } from "@kernlet/tensor-types";

const LONGEST_PATTERN = 1000;
/** An escape, or any one character. */
const PIECE = /\\(?:[pPx]\{\w+\}|[pP]\w|x[\da-fA-F]{2}|.)|./gsu;
/** RE2's spaces are ASCII, and lack the vertical tab. */
const SPACES: Readonly<Record<string, string>> = {
  "\\s": "\\t\\n\\f\\r ",
  "\\S": "\\0-\\x08\\v\\x0e-\\x1f!-\\u{10ffff}",
};

function literal(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/** A piece in RE2's syntax as a member of a JavaScript class. It throws if the piece is no set of characters. */
function memberOf(piece: string): string {
  if (piece.length === 1 || piece[0] !== "\\") return literal(piece);
  if (SPACES[piece]) return SPACES[piece];
  if (/^\\[wWdDtnrfv]$/.test(piece)) return piece;
  if (/^\\[\W_]$/.test(piece)) return literal(piece[1]);
  const name = piece.slice(2).replace(/[{}]/g, "");
  if (name && piece[1] === "x") return `\\u{${name}}`;
  if (name) return `\\${piece[1]}{${name.length > 2 && name !== "Any" ? "Script=" : ""}${name}}`;
  throw new Error(`it has ${piece}`);
}

/** Takes a class from `pieces`, whose `[` has been taken. */
function takeClass(pieces: string[]): string {
  const sign = pieces[0] === "^" ? pieces.shift() : "";
  const isOne = (piece = "]"): boolean => !/^\\[wdsp]/i.test(piece);
  let members = "";
  do {
    const piece = pieces.shift();
    if (piece === undefined) throw new Error("a class has no end");
    if (piece === "[" && pieces[0] === ":") throw new Error("it has a POSIX class");
    members += memberOf(piece);
    if (isOne(piece) && pieces[0] === "-" && pieces.length > 1 && pieces[1] !== "]") {
      const [, last] = pieces.splice(0, 2);
      if (!isOne(last)) throw new Error(`a range ends in ${last}`);
      members += `-${memberOf(last)}`;
    }
  } while (pieces[0] !== "]");
  pieces.shift();
  return `[${sign}${members}]`;
}

function choicesOf(pattern: string): string[] {
  if (pattern.length > LONGEST_PATTERN) throw new Error(`it has over ${LONGEST_PATTERN} characters`);
  const pieces: string[] = pattern.replace(/^\((?:\?:)?(.*)\)\+?$/s, "$1").match(PIECE) ?? [];
  const choices: string[] = [];
  for (;;) {
    const piece = pieces.shift();
    if (piece === undefined) throw new Error("it matches empty text");
    if (/^[\\()|*+?.^$]$/.test(piece)) throw new Error(`it has ${piece}`);
    choices.push(piece === "[" ? takeClass(pieces) : `[${memberOf(piece)}]`);
    if (pieces[0] === "+") pieces.shift();
    const next = pieces.shift();
    if (next === undefined) return choices;
    if (next !== "|") throw new Error(/^[(*+?{]$/.test(next) ? `it has ${next}` : "it has a sequence");
  }
}

/** An expression for one character of a delimiter that is written in RE2's syntax. */
export function delimiterOf(pattern: string): RegExp {
  try {
    return new RegExp(choicesOf(pattern).join("|"), "gu");
  } catch (error) {
    const reason = error instanceof SyntaxError ? "a range or a name in it is wrong" : (error as Error).message;
    throw new KernletError(
      "UnsupportedModel",
      `the tokenizer's delimiter ${quote(pattern)} is not supported: ${reason}. It must be characters or classes with | between them, each with an optional +`,
    );
  }
}

/** The text between delimiters, and the part of each that its first group captures. Nothing empty is given. */
export function* split(text: string, delimiter: RegExp): Generator<string> {
  let from = 0;
  for (const { 0: whole, 1: kept, index } of text.matchAll(delimiter)) {
    if (index > from) yield text.slice(from, index);
    if (kept) yield kept;
    from = index + whole.length;
  }
  if (from < text.length) yield text.slice(from);
}
