import { compile } from "@kernlet/compiler";
import { readOnnx } from "@kernlet/onnx";
import { instantiate } from "@kernlet/runtime";
import { tensor } from "kernlet";
import { expect, test } from "vitest";
import { expectClose, random } from "../../compiler/test/build-graph.ts";
import { attribute, buildOnnx, node, port, raw } from "../../onnx/test/build-model.ts";

const LEAST_FLOAT = -3.4028234663852886e38;
const scalar = (name, value) => raw(name, tensor("float32", [], [value]));
const ints = (name, ...values) => raw(name, tensor("int64", [values.length], values));
const CONSTANTS = [
  ...Object.entries({ half: 0.5, least: LEAST_FLOAT, mild: -2, zero: 0, one: 1, two: 2, small: 1e-3 }).map((entry) =>
    scalar(...entry),
  ),
  ...Object.entries({ last: [-1], first: [0], both: [1, 2], third: [2] }).map(([name, values]) =>
    ints(name, ...values),
  ),
  ints("repeated", 1, 1, 2, 1, 1),
  ints("stacked", 8, -1, 8),
  ints("split", 2, 4, 5, 70),
  ints("joined", 8, 5, 70),
  ints("vague", 8, -1, 70),
  ints("half4", 4),
  ints("end", 8),
  ints("merged", 2, 4, -1, 8),
];
const ATTRIBUTES = {
  Turn: ["Transpose", { perm: attribute.ints([0, 1, 3, 2]) }],
  Turn3: ["Transpose", { perm: attribute.ints([0, 2, 1]) }],
  Heads: ["Transpose", { perm: attribute.ints([0, 2, 1, 3]) }],
  Join: ["Concat", { axis: attribute.int(-1) }],
  Append: ["Concat", { axis: attribute.int(2) }],
  Softmax1: ["Softmax", { axis: attribute.int(1) }],
};

/** Reads lines such as `y = Add a b`. With `watched`, every value is an output, which leaves no pattern to find. */
function load(text, inputs, { outputs = ["y"], watched = false } = {}) {
  const lines = text.split(";").map((line) => line.trim().split(/[ =]+/));
  const nodes = lines.map(([output, name, ...args]) => {
    const [operator, attributes] = ATTRIBUTES[name] ?? [name];
    return node(operator, args, [output], attributes);
  });
  const names = watched ? lines.map(([output]) => output) : outputs;
  const typeOf = (name) => (lines.some(([own, operator]) => own === name && operator === "IsNaN") ? "bool" : "float32");
  const file = buildOnnx({
    nodes,
    constants: CONSTANTS,
    inputs: Object.entries(inputs).map(([name, { dtype, shape }]) =>
      port(name, name.startsWith("past") ? shape.with(2, "length") : shape, dtype),
    ),
    outputs: names.map((name) => port(name, undefined, typeOf(name))),
  });
  return instantiate(compile(readOnnx(file)));
}

const kernelsIn = (model, inputs) =>
  model.profile(inputs, { milliseconds: 0 }).map(({ kernel }) => kernel.replace(/_\d+$/, ""));

const q = random("float32", [2, 4, 5, 8], 1);
const [k, v] = [2, 3].map((seed) => random("float32", [2, 4, 70, 8], seed));
const bias = random("float32", [4, 5, 70], 4);
const seen = tensor(
  "bool",
  [2, 1, 5, 70],
  Array.from({ length: 700 }, (_, i) => Number(i % 70 < 17 * (Math.floor(i / 70) % 5))),
);
const hidden = tensor(
  "float32",
  seen.shape,
  [...seen.data].map((x) => (x ? 0 : -Infinity)),
);
const SCORES = "t = Turn k; s = MatMul q t";
const END = "w = Softmax m; y = MatMul w v";
const stacked = (joined) =>
  `a = Reshape q stacked; b = Reshape k stacked; c = Reshape v stacked; t = Turn3 b; s = MatMul a t; p = Reshape s split;
  d = Add p bias; m = Reshape d ${joined}; w = Softmax m; y = MatMul w c`;

test.each([
  ["stacks of heads", true, stacked("joined"), { bias }],
  ["stacks whose size is left out", false, stacked("vague"), { bias }],
  ["a division and a bias", true, `${SCORES}; d = Div s two; m = Add bias d; ${END}`, { bias }],
  ["scaled factors", true, `t = Turn k; a = Mul q half; b = Mul t half; m = MatMul a b; ${END}`, {}],
  ["a gate on the queries", true, `t = Turn k; a = Mul q q; m = MatMul a t; ${END}`, {}],
  ["a choice and then a bias", true, `${SCORES}; c = Where seen s least; m = Add c bias; ${END}`, { seen, bias }],
  ["a bias and then a choice", true, `${SCORES}; c = Add s bias; m = Where seen least c; ${END}`, { seen, bias }],
  ["rows that see nothing", true, `${SCORES}; m = Add s hidden; ${END}`, { hidden }],
  [
    "a guard for those",
    true,
    `${SCORES}; m = Add s hidden; w = Softmax m; n = IsNaN w; g = Where n zero w; y = MatMul g v`,
    { hidden },
  ],
  ["capped scores", true, `${SCORES}; d = Div s two; h = Tanh d; c = Mul h mild; m = Add c bias; ${END}`, { bias }],
  ["a scale after the cap", false, `${SCORES}; h = Tanh s; c = Mul h two; m = Mul c half; ${END}`, {}],
  ["a mild replacement", false, `${SCORES}; m = Where seen s mild; ${END}`, { seen }],
  ["a scale after the bias", false, `${SCORES}; c = Add s bias; m = Mul c half; ${END}`, { bias }],
  ["a scale for each score", false, `${SCORES}; m = Mul s bias; ${END}`, { bias }],
  ["a softmax over the heads", false, `${SCORES}; w = Softmax1 s; y = MatMul w v`, {}],
  [
    "a bias with more axes",
    false,
    `${SCORES}; m = Add s bias; ${END}`,
    { bias: random("float32", [3, 1, 1, 1, 70], 4) },
  ],
])("attention with %s gives the same, and is one kernel: %s", (_, isFused, text, more) => {
  const inputs = { q, k, v, ...more };
  const model = load(text, inputs);
  expectClose(model.runSync(inputs).y, load(text, inputs, { watched: true }).runSync(inputs).y, 1e-5);
  const kernels = kernelsIn(model, inputs);
  expect([kernels.includes("attention"), kernels.includes("matmul")]).toEqual([isFused, !isFused]);
});

test("a cache with repeated heads is appended to and read in place", () => {
  const cached = (name, past) =>
    `${name}0 = Append ${past} x; ${name}1 = Unsqueeze ${name}0 third; ${name}2 = Expand ${name}1 repeated; ${name} = Reshape ${name}2 merged`;
  const text = `${cached("k", "pastK")}; ${cached("v", "pastV")}; t = Turn k; m = MatMul q t; ${END}`;
  const [pastK, pastV, x] = [3000, 3000, 1].map((length, seed) => random("float32", [2, 2, length, 8], seed));
  let inputs = { q, x, pastK, pastV };
  const [model, plain] = [load(text, inputs, { outputs: ["y", "k0", "v0"] }), load(text, inputs, { watched: true })];
  let kept = inputs;
  for (let i = 0; i < 20; i++) {
    const [got, want] = [model.runSync(kept, { keep: ["k0", "v0"] }), plain.runSync(inputs)];
    expectClose(got.y, want.y);
    [kept, inputs] = [got, want].map(({ k0, v0 }) => ({ q, x, pastK: k0, pastV: v0 }));
  }
  expect(kernelsIn(model, kept).sort()).toEqual(["attention", "cache", "cache", "map"]);
  expect(model.memoryBytes).toBeLessThan(4 * pastK.data.byteLength);
});

test.each([
  ["its own halves", "x", "a", 1],
  ["the halves of a transpose", "h", "a", 1],
  ["one half twice", "x", "b", 3],
])("a rotation of %s", (_, x, first, count) => {
  const text = `h = Heads x; a = Slice ${x} first half4 last; b = Slice ${x} half4 end last; n = Neg b; t = Join n ${first};
    p = Mul ${x} cos; r = Mul t sin; y = Add p r`;
  const [cos, sin] = [2, 3].map((seed) => random("float32", [2, 1, 3, 8], seed));
  const inputs = { x: random("float32", [2, 3, 3, 8], 1), cos, sin };
  const model = load(text, inputs);
  expectClose(model.runSync(inputs).y, load(text, inputs, { watched: true }).runSync(inputs).y);
  expect(kernelsIn(model, inputs)).toHaveLength(count);
});

test("a product takes transposed weights as they lie", () => {
  const [x, w] = [tensor("float32", [1, 2], [1, 10]), tensor("float32", [3, 2], [1, 2, 3, 4, 5, 6])];
  const nodes = [node("Transpose", ["w"], ["t"]), node("MatMul", ["x", "t"], ["y"])];
  const graph = readOnnx(
    buildOnnx({ nodes, constants: [raw("w", w)], inputs: [port("x", [1, 2])], outputs: [port("y")] }),
  );
  expect(graph.subgraphs[0].nodes.map(({ operator }) => operator)).not.toContain("transpose");
  expect([...instantiate(compile(graph)).runSync({ x }).y.data]).toEqual([21, 43, 65]);
});

const centre = (axes) => `m = ReduceMean x ${axes}; c = Sub x m`;
const root = (x, axes) => `p = Pow ${x} two; s = ReduceMean p ${axes}; e = Add s small; r = Sqrt e`;

function standardizeSlowly({ shape, data }, axes, centres) {
  const keyOf = (i) =>
    shape
      .map((size, axis) =>
        axes.includes(axis) ? 0 : Math.floor(i / shape.slice(axis + 1).reduce((a, b) => a * b, 1)) % size,
      )
      .join();
  const mean = (values) => values.reduce((a, b) => a + b) / values.length;
  const results = [...data].map((x, i) => {
    const peers = [...data].filter((_, j) => keyOf(j) === keyOf(i));
    const middle = centres ? mean(peers) : 0;
    return (x - middle) / Math.sqrt(mean(peers.map((own) => (own - middle) ** 2)) + 1e-3);
  });
  return tensor("float32", shape, results);
}

test.each([
  ["layer", `${centre("last")}; ${root("c", "last")}; y = Div c r`, [2], true],
  ["RMS", `${root("x", "last")}; f = Div one r; y = Mul x f`, [2], false],
  ["RMS by a reciprocal", `${root("x", "last")}; f = Reciprocal r; y = Mul x f`, [2], false],
  ["first-axis", `${centre("first")}; ${root("c", "first")}; y = Div c r`, [0], true],
  ["two-axis", `${centre("both")}; ${root("c", "both")}; y = Div c r`, [1, 2], true],
])("%s normalisation that is spelled out", (_, text, axes, centres) => {
  for (const length of [1, 3, 4, 16, 23]) {
    const x = random("float32", [2, 3, length], length);
    const model = load(text, { x });
    expectClose(model.runSync({ x }).y, standardizeSlowly(x, axes, centres));
    if (axes[0] === 2) expect(kernelsIn(model, { x })).toEqual(["standardize"]);
  }
});
