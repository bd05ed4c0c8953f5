import { compile } from "@kernlet/compiler";
import { readTflite } from "@kernlet/tflite";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expectClose, GraphBuilder, random, run, TARGETS } from "../../compiler/test/build-graph.ts";
import { OPEN_GRAPHS } from "../../compiler/test/open-graphs.ts";
import { graphOfBlock, ITEMS, interpret, randomBlock } from "../../compiler/test/random-flow.ts";
import { needCompiler } from "../../kerngen/test/support/tools.ts";
import { compileToC, compileToJavaScript } from "../src/index.ts";
import { loadModel } from "../src/standalone/kernels-only.ts";
import { buildC, SANITIZERS } from "./c-programs.ts";
import { operatorCases } from "./compiled-cases.ts";
import { whole } from "./helpers.ts";

function openGraph(name, shape = OPEN_GRAPHS[name][0]) {
  const g = new GraphBuilder();
  return g.graph([OPEN_GRAPHS[name][1](g, g.input({ dtype: "float32", shape }))]);
}

function inJavaScript(graph, options) {
  const { files } = compileToJavaScript(graph, options);
  return loadModel({ wasm: whole(files["model.wasm"]), weights: whole(files["model.bin"]) });
}

const inC = (graph, options) =>
  buildC(compileToC(graph, { ...options, vectorBits: 128 }), "gcc", ["-O2", ...SANITIZERS]);

async function expectSameAt(model, name, shape) {
  const input = random("float32", shape, 1);
  expectClose(Object.values(await model.run([input]))[0], run(openGraph(name, shape), [input])[0]);
}

test("attention compiles to JavaScript with no shape, and runs at any length and batch", async () => {
  const model = await inJavaScript(openGraph("attention"));
  for (const [batch, length] of [
    [1, 7],
    [1, 1],
    [3, 3],
    [2, 50],
    [1, 7],
  ])
    await expectSameAt(model, "attention", [batch, length, 12]);
});

test("a loop that fills a list compiles to JavaScript for any length", async () => {
  const model = await inJavaScript(openGraph("loop"), { shapes: { v0: [-1, 5] } });
  for (const length of [6, 1, 40]) await expectSameAt(model, "loop", [length, 5]);
});

test("a loop that fills a list compiles to C", async (context) => {
  needCompiler(context, "gcc");
  await expectSameAt(await inC(openGraph("loop", [6, 5])), "loop", [6, 5]);
});

test.for([
  ["JavaScript", inJavaScript],
  ["C", inC],
])("nested branches and loops, inline and called, run in %s", async ([target, load], context) => {
  if (target === "C") needCompiler(context, "gcc");
  const nothing = { statements: [], passed: [0, 1, 2] };
  const kinds = [
    ["while", 2],
    ["if", 0],
    ["while", 3],
    ["while", 2],
    ["if", true],
    ["while", 2],
  ];
  const block = kinds.reduce(
    (inner, kind, i) => ({
      statements: [
        ["set", i % ITEMS, 1],
        [...kind, inner, nothing],
        ["get", 2, 1],
      ],
      passed: [1, 0, 2],
    }),
    { statements: [["subtract", 0, 0, 1]], passed: [2, 0, 1] },
  );
  const model = await load(graphOfBlock(block, 1));
  for (const seed of [1, 20, 300]) {
    const inputs = [[1], [1], [1], [ITEMS, 1]].map((shape, i) => random("int32", shape, seed + i));
    const [a, b, c, list] = inputs.map(({ data }) => [...data]);
    const got = Object.values(await model.run(inputs)).map(({ data }) => [...data]);
    expect(got).toEqual(interpret(block, [a, b, c, list.map((x) => [x])]).map((value) => value.flat()));
  }
});

/** The calls that give a kernel one buffer twice, to write through one of the two. C's `restrict` forbids that. */
function aliasedCalls(graph, options) {
  const kernels = [];
  const newCode = () => ({ add: (kernel) => `${kernels.push(kernel) - 1}`, finish: () => new Uint8Array() });
  const callsOf = ({ instructions = [] } = {}) =>
    instructions.flatMap(
      (one) => one.calls ?? [one.ifTrue, one.ifFalse, one.condition, one.body].flatMap((callee) => callsOf(callee)),
    );
  const isAliased = ({ kernel, parameters }) =>
    parameters.some(
      ({ buffer }, i) =>
        kernels[kernel].parameters[i].role === "output" &&
        parameters.some((other, j) => j !== i && other.buffer === buffer),
    );
  return compile(graph, { ...options, newCode })
    .functions.flatMap((callee) => callsOf(callee))
    .filter(isAliased)
    .map(({ label }) => label);
}

test("no kernel of an operator case writes a buffer that it has under another name", () => {
  const aliased = operatorCases.flatMap(({ model }) => aliasedCalls(readTflite(model), { target: TARGETS[3] }));
  expect([...new Set(aliased)]).toEqual([]);
});

test("nor does a kernel that writes a loop's value in place", () => {
  fc.assert(fc.property(randomBlock, (block) => aliasedCalls(graphOfBlock(block, 3)).length === 0));
});
