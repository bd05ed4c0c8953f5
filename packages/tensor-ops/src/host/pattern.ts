// Regular expressions in RE2's syntax. JavaScript's own take the first match and not the longest, and can backtrack
// for ever. So they only test single characters here, and all ways through a pattern are followed at once.
import { KernletError, quote } from "@kernlet/tensor-types";

const MOST_STATES = 10_000;
const MOST_DEPTH = 100;
/** For all the texts of one tensor. */
const MOST_STEPS = 2 ** 26;

/** Leads on to each of `next`, past whatever `test` matches. */
interface State {
  readonly test?: RegExp;
  readonly next: State[];
}

/** Makes the states of a part of a pattern, which lead on to `next`. */
type Part = (next: State) => State;

const TOKENS = /\(\?:|(?:[*+?]|\{\d+(?:,\d*)?\})\??|\[\^?\]?(?:\\.|[^\]\\])*\]|\\(?:p\{\w+\}|x\w\w|.)|./gsu;
const REPEAT = /^(?:[*+?]|\{(\d+)(,?)(\d*))/;
const SPACES = "\\t\\n\\f\\r ";

/** A token that stands for one character or for a place between two, as JavaScript spells it. */
function spell(token: string): string {
  const isSet = token[0] === "[";
  if (isSet && /\[:|^\[\^?\]|\\[bS]/.test(token)) throw new SyntaxError();
  if (token === ".") return "[^\\n]";
  return (/^[\]}]/.test(token) ? `\\${token}` : token).replace(/\\(.)/gsu, (escaped, character: string) => {
    if (character === "s") return isSet ? SPACES : `[${SPACES}]`;
    if (character === "S") return `[^${SPACES}]`;
    if (/[bBdDwWfnrtvxp]/.test(character)) return escaped;
    if (/[^\W_]/.test(character)) throw new SyntaxError();
    return `\\u{${character.codePointAt(0)?.toString(16)}}`;
  });
}

function compile(pattern: string, end: State): State {
  if (pattern.length > MOST_STATES) throw new SyntaxError();
  const tokens = (pattern.match(TOKENS) ?? []).reverse();
  let states = 0;
  const state = (next: State[], test?: RegExp): State => {
    if (++states > MOST_STATES) throw new SyntaxError();
    return { next, test };
  };
  const repeated = (part: Part, token: string): Part => {
    const [, from, comma, to] = REPEAT.exec(token) ?? [];
    const least = Number(from ?? token[0] === "+");
    const most = token[0] === "?" ? 1 : from && !comma ? least : Number(to || Infinity);
    if (most < least) throw new SyntaxError();
    return (next) => {
      let first = state([next]);
      if (most === Infinity) first.next.push(part(first));
      else for (let count = least; count < most; count++) first = state([part(first), next]);
      for (let count = 0; count < least; count++) first = part(first);
      return first;
    };
  };
  const group = (depth: number): Part => {
    const choices: Part[][] = [[]];
    for (let token = tokens.pop(); token !== (depth > 0 ? ")" : undefined); token = tokens.pop()) {
      if (token === undefined || depth > MOST_DEPTH) throw new SyntaxError();
      if (token === "|") choices.push([]);
      else {
        // JavaScript refuses a stray bracket or repetition.
        const test = token[0] === "(" ? undefined : new RegExp(spell(token), "uy");
        const part: Part = test ? (next) => state([next], test) : group(depth + 1);
        const isRepeated = REPEAT.test(tokens.at(-1) ?? "");
        choices[choices.length - 1].push(isRepeated ? repeated(part, tokens.pop() as string) : part);
      }
    }
    return (next) => state(choices.map((parts) => parts.reduceRight((rest, part) => part(rest), next)));
  };
  return group(0)(end);
}

/**
 * A function that gives where the longest match from `start` on ends, or -1.
 * @throws `UnsupportedOperator` for flags, named groups, POSIX classes and rare escapes, and `LimitExceeded`.
 */
export function matcherOf(pattern: string): (text: string, start: number) => number {
  const end: State = { next: [] };
  let first: State;
  let steps = 0;
  try {
    first = compile(pattern, end);
  } catch {
    throw new KernletError("UnsupportedOperator", `cannot read the regular expression ${quote(pattern)}`);
  }
  return (text, start) => {
    let longest = -1;
    for (let at = start, states = new Set([first]); states.size > 0; ) {
      const further = new Set<State>();
      let after = at;
      for (const { test, next } of states) {
        if (test) test.lastIndex = at;
        if (test && !test.test(text)) continue;
        const reached = test?.lastIndex ?? at;
        if (reached > at) after = reached;
        for (const state of next) (reached > at ? further : states).add(state);
      }
      if (states.has(end)) longest = at;
      steps += states.size;
      if (steps > MOST_STEPS)
        throw new KernletError("LimitExceeded", `${quote(pattern)} takes over ${MOST_STEPS} steps`);
      [at, states] = [after, further];
    }
    return longest;
  };
}
