import { expect, test } from "vitest";
import { checkGraph, type Graph, graphLimits, type Node, type Subgraph, type Value } from "../src/index.ts";

const value: Value = { name: "v", dtype: "float32", shape: [] };
const constant: Value = { ...value, read: () => ({ dtype: "float32", shape: [], data: Float32Array.of(1) }) };
const node = (operator: string, inputs: Node["inputs"], outputs: number[], subgraphs?: number[]): Node => ({
  operator,
  label: operator,
  inputs,
  outputs,
  subgraphs,
  attributes: {},
});
const subgraph = (nodes: Node[], rest: Partial<Subgraph> = {}): Subgraph => ({
  name: "",
  values: [value, value, value, constant],
  nodes,
  inputs: [0],
  outputs: [0],
  ...rest,
});
const graph = (subgraphs: Subgraph[], rest: Partial<Graph> = {}): Graph => ({
  subgraphs,
  signatures: [],
  variables: [],
  initializers: [],
  metadata: new Map(),
  ...rest,
});
const main = (nodes: Node[], rest?: Partial<Subgraph>) =>
  graph([subgraph(nodes, rest), subgraph([]), subgraph([], { outputs: [0, 0] })]);
const error = (code: string, message: string) =>
  expect.objectContaining({ code, message: expect.stringContaining(message) });

/** Subgraphs that each call the next, `calls` times. */
const chain = (length: number, calls = 1) =>
  Array.from({ length }, (_, index) =>
    subgraph(Array(index + 1 < length ? calls : 0).fill(node("call", [0], [], [index + 1])), { outputs: [] }),
  );

const port = { name: "x", value: 0 };
const signature = { name: "s", subgraph: 0, inputs: [port], outputs: [port] };
const withParts = (parts: Partial<Graph>) => graph([subgraph([]), subgraph([])], parts);

test.each([
  main([node("add", [0, 3, undefined], [1]), node("relu", [1], [2])], { outputs: [2, 3, 0] }),
  main([node("if", [3, 0], [1], [1, 1]), node("while", [1], [2], [1, 1])]),
  main([], { values: [{ ...value, shape: [-1, ...Array(graphLimits.rank - 1).fill(1)] }] }),
  withParts({ signatures: [signature] }),
  graph(chain(graphLimits.nesting)),
])("accepts graph %#", (sound) => {
  expect(checkGraph(sound)).toBe(sound);
});

test.each([
  ["subgraph 0 is needed", graph([])],
  ["uses value 4", main([node("relu", [4], [1])])],
  ["uses value -1", main([node("relu", [0], [-1])])],
  ["uses value 0.5", main([], { outputs: [0.5] })],
  ["written twice", main([node("relu", [0], [1]), node("relu", [0], [1])])],
  ["written twice", main([node("relu", [0], [3])])],
  ["written twice", main([], { inputs: [0, 0] })],
  ["which nothing writes", main([node("relu", [2], [1])])],
  ["before it is written", main([node("relu", [2], [1]), node("relu", [0], [2])])],
  ["cycle", main([node("relu", [2], [1]), node("relu", [1], [2])])],
  ["cycle", main([node("relu", [1], [1])])],
  ["nothing writes the output", main([], { outputs: [1] })],
  ["shape [-2]", main([], { values: [{ ...value, shape: [-2] }] })],
  ["shape [-1]", main([], { values: [value, { ...constant, shape: [-1] }] })],
  ["recursion through subgraphs 0, 0", main([node("call", [0], [1], [0])])],
  [
    "recursion through subgraphs 1, 2, 1",
    graph([subgraph([]), ...[2, 1].map((callee) => subgraph([node("call", [0], [1], [callee])]))]),
  ],
  ["subgraph 7 is needed", main([node("call", [0], [1], [7])])],
  ["needs 2 subgraphs", main([node("if", [0, 0], [1], [1])])],
  ["needs 2 inputs and 1 outputs", main([node("call", [0, 0], [1], [1])])],
  ['subgraph 2, which "if" runs', main([node("if", [0, 0], [1], [1, 2])])],
  ['subgraph 2, which "while" runs', main([node("while", [0], [1], [2, 1])])],
  ['"while" needs 1 inputs and 1 outputs', main([node("while", [0], [1, 2], [1, 1])])],
  ["left out", main([node("call", [undefined], [1], [1])])],
  ['"assignVariable" needs 2 inputs', main([node("assignVariable", [0], [])])],
  ["inputs of signature", withParts({ signatures: [{ ...signature, inputs: [] }] })],
  ["has an output", withParts({ signatures: [{ ...signature, outputs: [{ name: "y", value: 1 }] }] })],
  ["two outputs", withParts({ signatures: [{ ...signature, outputs: [port, port] }] })],
  ["two signatures", withParts({ signatures: [signature, signature] })],
  ["two variables", withParts({ variables: Array(2).fill({ name: "v", kind: "table" }) })],
  ["an initializer, has inputs", withParts({ initializers: [1] })],
  ["its own initializer", withParts({ initializers: [0] })],
])("refuses: %s", (message, damaged) => {
  expect(() => checkGraph(damaged)).toThrow(error("InvalidModel", message));
});

/** Each subgraph calls the one before, so the check meets the innermost first. */
const upwards = Array.from({ length: 40 }, (_, index) => subgraph(index ? [node("call", [0], [1], [index - 1])] : []));

test.each([
  ["rank 17", main([], { values: [{ ...value, shape: Array(17).fill(1) }] })],
  ["nesting", graph(chain(graphLimits.nesting + 1))],
  ["nesting", graph(chain(50_000))],
  ["nesting", graph(upwards)],
  ["number of nodes", graph(chain(30, 2))],
])("limits: %s", (message, large) => {
  expect(() => checkGraph(large)).toThrow(error("LimitExceeded", message));
});

test("finds a cycle of any length", () => {
  const length = 100_000;
  const nodes = Array.from({ length }, (_, index) => node("relu", [index], [(index + 1) % length]));
  expect(() => checkGraph(main(nodes, { values: Array(length).fill(value), inputs: [] }))).toThrow("cycle");
});
