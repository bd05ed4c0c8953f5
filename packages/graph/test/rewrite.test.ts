import { tensor, zeros } from "@kernlet/tensor-types";
import { expect, test } from "vitest";
import { checkGraph, GraphBuilder, type Rule, rewriteGraph } from "../src/index.ts";

const FLOATS = { dtype: "float32", shape: [2] } as const;

/** Replaces `outer(inner(x))` by `both(x)`, if nothing else reads `inner(x)`. */
const merge = (inner: string, outer: string, both: string): Rule => ({
  operators: [outer],
  apply(draft, { inputs, outputs }) {
    const first = draft.soleWriter(inputs[0], inner);
    if (first) draft.node(both, first.inputs, outputs);
    return first !== undefined;
  },
});

/** Replaces a node by one that reads nothing. */
const detach: Rule = {
  operators: ["detach"],
  apply: (draft, { outputs }) => Boolean(draft.node("alone", [], outputs)),
};

function rewritten(build, ...rules: Rule[]) {
  const g = new GraphBuilder();
  const graph = checkGraph(g.graph([build(g, g.input(FLOATS))].flat()));
  return checkGraph(rewriteGraph(graph, rules)).subgraphs[0].nodes.map(({ operator }) => operator);
}

test("rules apply to what other rules make", () => {
  const build = (g, x) => g.op("c", [g.op("b", [g.op("a", [x])])]);
  expect(rewritten(build, merge("a", "bc", "abc"), merge("b", "c", "bc"))).toEqual(["abc"]);
});

test("a rule applies once a later one has taken a reader away", () => {
  const build = (g, x) => {
    const shared = g.op("a", [x]);
    return [g.op("b", [shared]), g.op("detach", [shared])];
  };
  expect(rewritten(build, merge("a", "b", "ab"))).toEqual(["a", "b", "detach"]);
  expect(rewritten(build, merge("a", "b", "ab"), detach)).toEqual(["ab", "alone"]);
});

test("an output of the subgraph, and a second use by one node, count as readers", () => {
  const kept = (g, x) => [g.op("a", [x]), g.op("b", [g.nodes[0].outputs[0]])];
  const twice = (g, x) => g.op("b", Array(2).fill(g.op("a", [x])));
  for (const build of [kept, twice]) expect(rewritten(build, merge("a", "b", "ab"))).toEqual(["a", "b"]);
});

test("nodes that lose their readers go, unless they run subgraphs or another output is read", () => {
  const build = (g, x) => {
    g.op("unread", [x]);
    const [called] = g.node("call", [x], [FLOATS], {}, [g.callee((inner) => [inner.input(FLOATS)])]);
    const [lost, read] = g.node("pair", [x], [FLOATS, FLOATS]);
    return [read, g.op("detach", [g.op("b", [g.op("a", [called, lost])])])];
  };
  expect(rewritten(build, detach)).toEqual(["unread", "call", "pair", "alone"]);
});

test("what a rule adds before it declines is forgotten, and so is its label", () => {
  const declines: Rule = {
    operators: ["detach"],
    apply(draft, { inputs }) {
      draft.label = "mine";
      draft.op("stray", inputs);
      return false;
    },
  };
  const g = new GraphBuilder();
  g.label = "Detach";
  const graph = g.graph([g.op("detach", [g.input(FLOATS)])]);
  expect(rewriteGraph(graph, [declines, detach]).subgraphs[0].nodes).toMatchObject([{ label: "Detach" }]);
  expect(graph.subgraphs[0].nodes).toMatchObject([{ operator: "detach" }]);
});

test("a rule sees the present readers, and only small integer constants", () => {
  const seen = [];
  const look: Rule = {
    operators: ["look"],
    apply(draft, { inputs }) {
      const readers = draft.readers(inputs[0]).map(({ operator }) => operator);
      seen.push({ readers, ints: inputs.map((value) => draft.intsOf(value)) });
      return false;
    },
  };
  const constants = [tensor("int64", [1], [7n]), zeros("float32", [1]), zeros("int32", [65])];
  const build = (g, x) => [g.op("look", [x, ...constants.map((data) => g.constant(data))]), g.op("detach", [x])];
  rewritten(build, look, detach);
  expect(seen.map(({ readers }) => readers)).toEqual([["look", "detach"], ["look"]]);
  expect(seen[0].ints).toEqual([undefined, [7], undefined, undefined]);
});

test("a rule that always fits is stopped", () => {
  let tries = 0;
  const again: Rule = {
    operators: ["a"],
    apply: (draft, { inputs, outputs }) => ++tries > 0 && Boolean(draft.node("a", inputs, outputs)),
  };
  expect([rewritten((g, x) => g.op("a", [x]), again), tries]).toEqual([["a"], 32]);
});

test("a long chain is merged in one sweep, and dropped without recursion", () => {
  const chain = (g, x) => Array.from({ length: 30_000 }).reduce((y) => g.op("a", [y]), x);
  expect(rewritten(chain, merge("a", "a", "a"))).toEqual(["a"]);
  expect(rewritten((g, x) => g.op("detach", [chain(g, x)]), detach)).toEqual(["alone"]);
});
