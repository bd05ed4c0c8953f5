// Programs of branches and loops over three vectors and a list, as graphs and as plain JavaScript.
import fc from "fast-check";
import { GraphBuilder } from "./build-graph.ts";

export const INT = { dtype: "int32", shape: [] };
export const BOOL = { dtype: "bool", shape: [] };
export const ITEMS = 3;

/** A block is statements, and then the vectors that it passes on, in any order. A statement is `[kind, ...arguments]`. */
export const randomBlock = fc.letrec((tie) => {
  const slot = fc.nat(2);
  const simple = fc.tuple(
    fc.constantFrom("add", "subtract", "reverse", "constant", "set", "get", "total", "negateList"),
    slot,
    slot,
    slot,
  );
  return {
    block: fc.record({
      statements: fc.array(tie("statement"), { maxLength: 4 }),
      passed: fc.oneof(fc.constant([0, 1, 2]), fc.tuple(slot, slot, slot)),
    }),
    statement: fc.oneof(
      { maxDepth: 3, depthSize: "large" },
      { weight: 3, arbitrary: simple },
      fc.tuple(fc.constant("if"), fc.oneof(slot, fc.boolean()), tie("block"), tie("block")),
      fc.tuple(fc.constant("while"), fc.nat(3), tie("block")),
    ),
  };
}).block;

/** What a block makes of `[...vectors, list]`. */
export function interpret({ statements, passed }, given) {
  let all = [...given];
  for (const [kind, a, b, c] of statements) {
    const list = all[3];
    if (kind === "add") all[a] = all[b].map((x, i) => (x + all[c][i]) | 0);
    if (kind === "subtract") all[a] = all[b].map((x, i) => (x - all[c][i]) | 0);
    if (kind === "reverse") all[a] = all[b].toReversed();
    if (kind === "constant") all[a] = all[b].map(() => c);
    if (kind === "set") all[3] = list.with(a, all[b]);
    if (kind === "get") all[a] = list[b];
    if (kind === "total") all[a] = list.reduce((sum, item) => sum.map((x, i) => (x + item[i]) | 0));
    if (kind === "negateList") all[3] = list.map((item) => item.map((x) => -x | 0));
    if (kind === "if")
      all = interpret((typeof a === "boolean" ? a : all[a].reduce((x, y) => (x + y) | 0, 0) < 0) ? b : c, all);
    if (kind === "while") for (let i = 0; i < a; i++) all = interpret(b, all);
  }
  return [...passed.map((slot) => all[slot]), all[3]];
}

/** Adds a loop that runs `body` on `values` `count` times, and returns what they become. */
export function repeat(g, count, values, body) {
  const types = [INT, ...values.map((value) => ({ dtype: g.values[value].dtype, shape: [] }))];
  const test = g.callee((inner) => {
    const [left] = types.map((type) => inner.input(type));
    return [inner.op("less", [inner.ints(0), left], {}, BOOL)];
  });
  const round = g.callee((inner) => {
    const [left, ...carried] = types.map((type) => inner.input(type));
    const next = inner.op("subtract", [left, inner.ints(1)]);
    return [next, ...body(inner, carried, next)];
  });
  return g.node("while", [count, ...values], types, {}, [test, round]).slice(1);
}

/** Adds a branch whose results have the types of `values`. */
export function choose(g, condition, values, ...bodies) {
  const types = values.map((value) => ({ dtype: g.values[value].dtype, shape: [] }));
  const branches = bodies.map((body) =>
    g.callee((inner) =>
      body(
        inner,
        types.map((type) => inner.input(type)),
      ),
    ),
  );
  return [...g.node("if", [condition, ...values], types, {}, branches)];
}

function build(g, { statements, passed }, given) {
  let all = [...given];
  const bodyOf = (block) => (inner, values) => build(inner, block, values);
  for (const [kind, a, b, c] of statements) {
    if (kind === "add" || kind === "subtract") all[a] = g.op(kind, [all[b], all[c]]);
    if (kind === "reverse") all[a] = g.op("reverse", [all[b]]);
    if (kind === "constant") all[a] = g.op("fill", [g.op("shapeOf", [all[b]]), g.ints(c)]);
    if (kind === "set") all[3] = g.op("setItem", [all[3], g.ints(a), all[b]]);
    if (kind === "get") all[a] = g.op("gather", [all[3], g.ints(b)]);
    if (kind === "total") all[a] = g.op("sum", [all[3], g.ints(0)]);
    if (kind === "negateList") all[3] = g.op("subtract", [g.ints(0), all[3]]);
    if (kind === "while") all = repeat(g, g.ints(a), all, bodyOf(b));
    if (kind === "if") {
      const tested = typeof a === "boolean" ? g.ints(-Number(a)) : g.op("sum", [all[a]]);
      all = choose(g, g.op("less", [tested, g.ints(0)], {}, BOOL), all, bodyOf(b), bodyOf(c));
    }
  }
  return [...passed.map((slot) => all[slot]), all[3]];
}

/** A block as a graph, for vectors of `length`, which may be -1. */
export function graphOfBlock(block, length) {
  const g = new GraphBuilder();
  const inputs = [[length], [length], [length], [ITEMS, length]].map((shape) => g.input({ dtype: "int32", shape }));
  return g.graph(build(g, block, inputs));
}
