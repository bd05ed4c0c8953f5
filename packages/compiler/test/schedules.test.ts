import { filled } from "@kernlet/tensor-ops/steps";
import { describe, expect, test } from "vitest";
import { compilePortably, expectClose, graphOf, kernelsOf, load, random, run, TARGETS } from "./build-graph.ts";
import { convolveSlowly } from "./slow-windows.ts";

const first = (model, input) => Object.values(model.runSync([input]))[0];

describe.each([
  ["a transpose", (g, x) => g.op("transpose", [x, g.ints([1, 0, 2])]), [5, 3, 8], (i, j, k) => [j, i, k]],
  [
    "a slice",
    (g, x) => g.op("slice", [x, g.ints([1, 1, 3]), g.ints([2, 3, 5])]),
    [2, 3, 5],
    (i, j, k) => [i + 1, j + 1, k + 3],
  ],
])("%s", (_, move, shape, sourceOf) => {
  const input = random("float32", [3, 5, 8], 1);
  const moved = random("float32", shape, 0);
  for (let at = 0; at < moved.data.length; at++) {
    const [i, j, k] = sourceOf(
      Math.floor(at / shape[2] / shape[1]),
      Math.floor(at / shape[2]) % shape[1],
      at % shape[2],
    );
    moved.data[at] = input.data[(i * 5 + j) * 8 + k];
  }

  test.each([
    ["a product's left", (g, x) => g.op("matmul", [x, g.constant(random("float32", [shape[2], 7], 2))])],
    ["a product's right", (g, x) => g.op("matmul", [g.constant(random("float32", [7, shape[1]], 2)), x])],
    ...[0, 1, 2].map((axis) => [`a sum along axis ${axis}`, (g, x) => g.op("sum", [x, g.ints(axis)])]),
  ])("is read where it lies as %s operand", (_, use) => {
    const [graph, dense] = [graphOf(input.shape, (g, x) => use(g, move(g, x))), graphOf(shape, use)];
    for (const target of TARGETS) expectClose(run(graph, [input], { target })[0], run(dense, [moved], { target })[0]);
    expect(kernelsOf(graph)).toEqual(kernelsOf(dense));
  });
});

test.each([
  ["convolve", "conv2d", [2, 3, 3, 4], {}, { slides: [{ taps: 3, input: 6, output: 4 }, { taps: 3 }] }],
  [
    "convolveDepthwise",
    "depthwiseConv2d",
    [1, 2, 2, 4],
    { strides: [2, 1] },
    { slides: [{ stride: 2 }, { stride: 1 }] },
  ],
  ["multiplyMatrices", "matmul", [5, 4], { transposeB: true }, { transposed: true, b: { shape: [5, 4] } }],
  ["pool", "maxPool2d", undefined, { window: [2, 3] }, { slides: [{ taps: 2 }, { taps: 3 }] }],
  ["reduce", "sum", undefined, {}, { shape: [1, 6, 6, 4] }],
])("a back end's %s is told of the step, and its result is used", (method, operator, filter, options, step) => {
  const input = random("float32", [1, 6, 6, 4], 1);
  const graph = graphOf(input.shape, (g, x) =>
    g.op(operator, filter ? [x, g.constant(random("float32", filter, 2))] : [x], options),
  );
  const [usual] = run(graph, [input]);
  const told = [];
  const own = (trace, given) => {
    told.push(given);
    return filled(trace, { dtype: "float32", shape: method === "reduce" ? [1, 1, 1, 1] : usual.shape }, 7);
  };
  expectClose(run(graph, [input], { backend: { [method]: own } })[0], { ...usual, data: usual.data.map(() => 7) });
  expect(told).toMatchObject([step]);
});

describe("Winograd's convolution", () => {
  const padding = [
    [1, 1],
    [1, 1],
  ];
  const [filter, bias] = [random("float32", [26, 3, 3, 25], 1), random("float32", [26], 2)];
  const convolution = (shape, weights = filter) =>
    graphOf(shape, (g, x) =>
      g.op("conv2d", [x, g.constant(weights), ...(weights === filter ? [g.constant(bias)] : [])], { padding }),
    );
  const familiesIn = (model, input) =>
    model.profile([input], { milliseconds: 0 }).map(({ kernel }) => kernel.replace(/_\d+$/, ""));

  // A band is 24 tiles, and the last one starts early.
  test.each([
    [16, 12, 2],
    [17, 17, 2],
    [13, 22, 3],
    [19, 26, 2],
  ])("in bands gives the slow one's result on %i by %i", (height, width, batch) => {
    const model = load(convolution([-1, height, width, 25]));
    for (const size of [batch, batch + 1]) {
      const input = random("float32", [size, height, width, 25], size);
      expectClose(first(model, input), convolveSlowly(input, filter, bias, { strides: [1, 1], padding }), 1e-3);
      expect(familiesIn(model, input)).toContain("winograd");
    }
  });

  test("gives way to the direct form where its weights would take too much of the memory", () => {
    const [input, weights] = [random("float32", [1, 16, 16, 64], 3), random("float32", [64, 3, 3, 64], 4)];
    const graph = convolution(input.shape, weights);
    const tight = { memoryLimit: 3.5 * weights.data.byteLength };
    expect(kernelsOf(graph)).toContain("winogradOut");
    expect(kernelsOf(graph, tight)).toEqual(expect.not.arrayContaining(["winogradOut"]));
    expectClose(run(graph, [input], tight)[0], run(graph, [input])[0], 1e-3);
  });
});

test.each([
  ["conv2d", [32, 3, 3, 32], { padding: "same" }],
  ["conv2d", [20, 2, 2, 32], {}],
  ["conv2d", [20, 1, 1, 32], {}],
  ["transposeConv2d", [8, 4, 4, 32], { padding: "same", strides: [2, 2] }],
  ["depthwiseConv2d", [1, 3, 3, 32], { padding: "same" }],
  ["fullyConnected", [40, 32], {}],
])("the variants of %s %j share one packed copy of the weights", (operator, shape, options) => {
  const graph = graphOf([-1, -1, -1, 32], (g, x) =>
    g.op(operator, [x, g.constant(random("float32", shape, 1))], options),
  );
  const [deferred] = compilePortably(graph).functions;
  const programs = [
    [1, 2, 2],
    [1, 9, 7],
    [3, 40, 40],
    [2, 64, 64],
    [1, 2, 33],
  ].map((sizes) => deferred.compile([{ dtype: "float32", shape: [...sizes, 32] }]));
  const packed = programs.map(({ instructions }) => instructions.flatMap(({ constants }) => constants));
  expect(new Set(packed.flat()).size).toBe(packed[0].length);
});

test("a profile's row names the operator that takes its time, whichever comes first", () => {
  const input = random("float32", [4, 8], 1);
  const rowsOf = (build) =>
    load(graphOf(input.shape, build))
      .profile([input], { milliseconds: 0 })
      .map(({ label, operator }) => [label, operator]);
  const product = (g, x) => g.op("fullyConnected", [x, g.constant(random("float32", [8, 8], 2))]);
  expect(rowsOf((g, x) => g.op("tanh", [product(g, x)]))).toEqual([["fullyConnected + tanh", "fullyConnected"]]);
  expect(rowsOf((g, x) => g.op("tanh", [g.op("abs", [x])]))).toEqual([["abs + tanh", "tanh"]]);
  expect(rowsOf((g, x) => g.op("abs", [g.op("tanh", [x])]))).toEqual([["tanh + abs", "tanh"]]);
  expect(rowsOf((g, x) => g.op("abs", [x]))).toEqual([["abs", "abs"]]);
});
