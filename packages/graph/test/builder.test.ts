import { tensor } from "@kernlet/tensor-types";
import { expect, test } from "vitest";
import { checkGraph, GraphBuilder } from "../src/index.ts";

const FLOATS = { dtype: "float32", shape: [2] } as const;

test("an output takes the type of the first input, but not its name or its data", () => {
  const g = new GraphBuilder();
  const weights = g.constant(tensor("float32", [2], [1, 2]), "weights");
  const y = g.op("relu", [weights]);
  const z = g.op("relu", [y], {}, g.values[weights]);
  expect([g.values[y], g.values[z]]).toEqual([
    { name: "v1", ...FLOATS },
    { name: "weights", ...FLOATS },
  ]);
});

test("a node may write a value that exists, under a label of its own", () => {
  const g = new GraphBuilder();
  const [x, y] = [g.input(FLOATS), g.value(FLOATS)];
  g.label = "Relu";
  g.op("relu", [x], {}, y);
  expect(checkGraph(g.graph([y])).subgraphs[0]).toMatchObject({
    inputs: [x],
    nodes: [{ operator: "relu", label: "Relu", inputs: [x], outputs: [y] }],
  });
});

test("ints makes scalars, vectors and tables", () => {
  const g = new GraphBuilder();
  const made = [g.ints(3), g.ints([3]), g.ints([1, 2], [2, 1])].map((value) => g.values[value].read());
  expect(made).toEqual([tensor("int32", [], [3]), tensor("int32", [1], [3]), tensor("int32", [2, 1], [1, 2])]);
});

test("callees may be nested, and each gets its index in the graph", () => {
  const g = new GraphBuilder();
  const call = (caller, callee) => caller.node("call", [caller.input(FLOATS)], [FLOATS], {}, [callee]);
  const leaf = (inner) => [inner.op("relu", [inner.input(FLOATS)])];
  const middle = g.callee((inner) => call(inner, inner.callee(leaf, "leaf")), "middle");
  const { subgraphs } = checkGraph(g.graph(call(g, middle)));
  const calleeOf = ({ nodes }) => subgraphs[nodes[0].subgraphs[0]];
  expect([calleeOf(subgraphs[0]).name, calleeOf(calleeOf(subgraphs[0])).name]).toEqual(["middle", "leaf"]);
});

test("inlining copies computed values, and shares constants", () => {
  const callee = new GraphBuilder();
  const [input, one] = [callee.input(FLOATS), callee.ints(1)];
  const body = callee.subgraph([callee.op("add", [input, one]), input]);
  const g = new GraphBuilder();
  const x = g.input(FLOATS);
  const [first, passed] = g.inline(body, [x]);
  const { values, nodes } = checkGraph(g.graph(g.inline(body, [first]))).subgraphs[0];
  expect([passed, nodes[1].inputs[0]]).toEqual([x, first]);
  for (const { inputs } of nodes) expect(values[inputs[1]]).toBe(callee.values[one]);
});
