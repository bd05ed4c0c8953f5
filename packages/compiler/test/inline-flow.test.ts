import { portableWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { tensor } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compilePortably, GraphBuilder, load, random } from "./build-graph.ts";
import { BOOL, choose, graphOfBlock, INT, ITEMS, interpret, randomBlock, repeat } from "./random-flow.ts";

const failure = (code) => expect.objectContaining({ code });
const vector = (length) => ({ dtype: "int32", shape: [length] });
const listsOf = (outputs) => Object.values(outputs).map(({ data }) => [...data]);
const on = (model, ...inputs) => listsOf(model.runSync(inputs));
const ints = (...values) => Int32Array.from(values);
const bool = (value) => tensor("bool", [], [value]);
const kindsOf = (graph, options) => compilePortably(graph, options).functions[0].instructions.map(({ kind }) => kind);

function checkBlock(block, declared, lengths, options) {
  const model = load(graphOfBlock(block, declared), options);
  for (const length of lengths) {
    const inputs = [[length], [length], [length], [ITEMS, length]].map((shape, i) =>
      random("int32", shape, length + i),
    );
    const [a, b, c, list] = inputs.map(({ data }) => [...data]);
    const items = Array.from({ length: ITEMS }, (_, i) => list.slice(i * length, (i + 1) * length));
    expect(on(model, ...inputs)).toEqual(interpret(block, [a, b, c, items]).map((value) => value.flat()));
  }
}

test.each([
  ["a fixed length", 5, [5, 5], {}],
  ["a fixed length, unoptimised", 2, [2], { optimize: false }],
  ["an open length", -1, [4, 37, 1, 0], {}],
  ["an open length, in one program", -1, [1, 6, 37], { general: true }],
])("random branches and loops do what JavaScript does, at %s", (_, declared, lengths, options) => {
  fc.assert(
    fc.property(randomBlock, (block) => checkBlock(block, declared, lengths, options)),
    { numRuns: Number(process.env.RUNS ?? 40) },
  );
});

describe("nesting", () => {
  const nested = (depth, wrap) =>
    depth === 0
      ? { statements: [["add", 0, 0, 1]], passed: [1, 0, 2] }
      : { statements: [["set", depth % ITEMS, 0], wrap(nested(depth - 1, wrap))], passed: [0, 2, 1] };
  const nothing = { statements: [], passed: [0, 1, 2] };

  test.each([4, 5, 7])("%i loops deep gives what JavaScript does", (depth) => {
    const block = nested(depth, (inner) => ["while", 2, inner]);
    checkBlock(block, -1, [3, 4]);
    expect(kindsOf(graphOfBlock(block, 3)).includes("while")).toBe(depth > 4);
  });

  test.each([
    ["loops", (inner) => ["while", 1, inner]],
    ["branches", (inner) => ["if", 0, inner, nothing]],
    ["branches that are always taken", (inner) => ["if", true, inner, nothing]],
  ])("of %s has each level traced a bounded number of times", (_, wrap) => {
    const depth = 30;
    const block = nested(depth, (inner) => wrap({ ...inner, statements: [["total", 1], ...inner.statements] }));
    let traced = 0;
    const reduce = () => {
      if (++traced > 12 * depth) throw new Error("the work grows faster than the nesting");
    };
    checkBlock(block, 2, [2], { backend: { reduce } });
  });
});

describe("a list that a loop fills", () => {
  const WIDTH = 8;
  /** The bytes that kernels of the family `map` move in the rounds of a loop, for each round. */
  function mappedBytes(first, body) {
    const g = new GraphBuilder();
    const x = g.input({ dtype: "int32", shape: [-1, WIDTH] });
    const count = g.op("gather", [g.op("shapeOf", [x]), g.ints(0)]);
    const model = load(g.graph(repeat(g, count, [first(g, count), x], body).slice(0, 1)));
    return [100, 200].map((rows) => {
      const input = random("int32", [rows, WIDTH], 1);
      expect(on(model, input)).toEqual([[...input.data]]);
      const maps = model
        .profile([input], { milliseconds: 0 })
        .filter(({ kernel, calls }) => /^map/.test(kernel) && calls >= rows);
      return maps.reduce((sum, { bytes, calls }) => sum + bytes / calls, 0);
    });
  }
  const shaped = (g, count) => g.op("reserveList", [count, g.ints([WIDTH])]);
  const set = (g, [list, x], i) => [g.op("setItem", [list, i, g.op("gather", [x, i])]), x];

  test.each([
    ["with a shape", shaped, set],
    ["with no shape yet", (g, count) => g.op("reserveList", [count]), set],
    ["twice in a round", shaped, (g, values, i) => set(g, set(g, values, i), i)],
    [
      "in an inner loop",
      shaped,
      (g, values, i) =>
        repeat(g, g.ints(2), [...values, i], (h, [list, x, at]) => [...set(h, [list, x], at), at]).slice(0, 2),
    ],
  ])("%s is not copied in each round", (_, first, body) => {
    const [few, many] = mappedBytes(first, body);
    expect(many).toBe(few);
  });

  test("keeps its old items for a reader that comes after the setting", () => {
    const round = {
      statements: [
        ["get", 1, 0],
        ["set", 0, 0],
        ["get", 2, 0],
        ["add", 0, 1, 2],
      ],
      passed: [0, 1, 2],
    };
    checkBlock({ statements: [["while", 3, round]], passed: [0, 1, 2] }, 3, [3]);
    const g = new GraphBuilder();
    const [list, sum] = [g.input(vector(2)), g.input(vector(2))];
    const results = repeat(g, g.ints(2), [list, sum], (h, [old, total], i) => [
      h.op("setItem", [old, i, h.ints(100)]),
      h.op("add", [total, old]),
    ]);
    expect(on(load(g.graph([...results, list])), ints(1, 2), ints(0, 0))).toEqual([
      [100, 100],
      [2, 102],
      [1, 2],
    ]);
  });
});

describe("a branch that is not taken", () => {
  const guarded = (faulty, length = 2) => {
    const g = new GraphBuilder();
    const [condition, x] = [g.input(BOOL), g.input(vector(length))];
    return g.graph(
      choose(
        g,
        condition,
        [x],
        (h, [y]) => [faulty(h, y)],
        (_, values) => values,
      ),
    );
  };

  test.each([
    ["InvalidShape", (g, x) => g.op("add", [x, g.ints([1, 2, 3])])],
    ["IndexOutOfRange", (g, x) => g.op("gather", [x, g.ints([0, 5])])],
    ["IndexOutOfRange", (g) => g.op("gather", [g.ints([1, 2]), g.ints([0, 5])])],
    [
      "MemoryLimit",
      (g, x) => g.op("sum", [g.op("tile", [g.op("reshape", [x, g.ints([1, 2])]), g.ints([2 ** 20, 1])]), g.ints(0)]),
    ],
  ])("raises %s only when it is", (code, faulty) => {
    for (const length of [2, -1]) {
      const model = load(guarded(faulty, length), { memoryLimit: 2 ** 22 });
      expect(on(model, bool(false), ints(7, 8))).toEqual([[7, 8]]);
      expect(() => on(model, bool(true), ints(7, 8))).toThrow(failure(code));
      expect(on(model, bool(false), ints(9, 8))).toEqual([[9, 8]]);
    }
  });

  test("may give another shape", () => {
    const model = load(guarded((g, x) => g.op("concat", [x, x]), -1));
    for (const x of [
      [1, 2],
      [1, 2, 3],
    ]) {
      expect(on(model, bool(true), ints(...x))).toEqual([[...x, ...x]]);
      expect(on(model, bool(false), ints(...x))).toEqual([x]);
    }
  });
});

test("the rounds of all loops count toward one limit, and the model runs again after it", () => {
  const g = new GraphBuilder();
  const [count, x] = [g.input(INT), g.input(INT)];
  const thrice = (h, values) => repeat(h, h.ints(3), values, (k, [y]) => [k.op("add", [y, k.ints(1)])]);
  const graph = g.graph(repeat(g, count, [x], thrice));
  const model = load(graph, { maxLoopIterations: 8 });
  expect(kindsOf(graph)).toEqual(["kernels"]);
  expect(() => on(model, ints(3), ints(0))).toThrow(failure("LoopLimit"));
  expect(on(model, ints(2), ints(0))).toEqual([[6]]);
  expect(on(model, ints(0), ints(5))).toEqual([[5]]);
});

test("a loop may read state inline, and one that writes it is called", () => {
  const variables = [{ name: "v", kind: "tensor", initial: () => tensor("int32", [], [5]) }];
  const graphWith = (writes) => {
    const g = new GraphBuilder();
    const body = (h, [x]) => {
      const handle = h.constant(tensor("string", [], ["v"]));
      const sum = h.op("add", [x, h.op("readVariable", [handle], {}, INT)]);
      if (writes) h.node("assignVariable", [handle, sum], []);
      return [sum];
    };
    return g.graph(repeat(g, g.ints(2), [g.input(INT)], body), { variables });
  };
  const [reading, writing] = [false, true].map((writes) => load(graphWith(writes)));
  expect(kindsOf(graphWith(false))).toEqual(["kernels"]);
  expect([1, 2].map((x) => on(reading, ints(x))[0][0])).toEqual([11, 12]);
  expect([1, 2].map((x) => on(writing, ints(x))[0][0])).toEqual([12, 28]);
});

test("strings go round a loop and through a branch, swapped or not", () => {
  const g = new GraphBuilder();
  const words = [0, 1].map(() => g.input({ dtype: "string", shape: [1] }));
  const [count, condition] = [g.input(INT), g.input(BOOL)];
  const [swap, keep] = [(_, values) => values.toReversed(), (_, values) => values];
  const model = load(g.graph(choose(g, condition, repeat(g, count, repeat(g, count, words, keep), swap), swap, keep)));
  expect(on(model, ["a"], ["b"], ints(3), bool(false))).toEqual([["b"], ["a"]]);
  expect(on(model, ["a"], ["b"], ints(2), bool(false))).toEqual([["a"], ["b"]]);
  expect(on(model, ["a"], ["b"], ints(0), bool(true))).toEqual([["b"], ["a"]]);
});

test("a list that no round fills is stacked as zeros of its items' shape", () => {
  const g = new GraphBuilder();
  const [count, item] = [g.input(INT), g.input(vector(2))];
  const first = g.op("reserveList", [g.ints(2)]);
  const [list] = repeat(g, count, [first, item], (h, [old, x], i) => [h.op("setItem", [old, i, x]), x]);
  const model = load(g.graph([g.op("stackList", [list, g.ints([2])])]));
  expect(on(model, ints(2), ints(4, 5))).toEqual([[4, 5, 4, 5]]);
  expect(on(model, ints(0), ints(4, 5))).toEqual([[0, 0, 0, 0]]);
  expect(on(model, ints(1), ints(6, 7))).toEqual([[6, 7, 0, 0]]);
});

test("a list that gets its shape in either branch of a loop's body stays in one run of kernels", () => {
  const g = new GraphBuilder();
  const x = g.input({ dtype: "int32", shape: [-1, 2] });
  const count = g.op("gather", [g.op("shapeOf", [x]), g.ints(0)]);
  const setting =
    (operator) =>
    (h, [list, row, i]) => [h.op("setItem", [list, i, h.op(operator, [row, row])]), row, i];
  const [filled] = repeat(g, count, [g.op("reserveList", [count]), x], (h, [list, rows], i) => {
    const isFirst = h.op("less", [i, h.ints(1)], {}, BOOL);
    return [choose(h, isFirst, [list, h.op("gather", [rows, i]), i], setting("add"), setting("multiply"))[0], rows];
  });
  const graph = g.graph([filled]);
  expect(kindsOf(graph, { general: true })).toEqual(["kernels"]);
  expect(on(load(graph), ints(1, 3, 4, 5, 6, 7))).toEqual([[2, 6, 16, 25, 36, 49]]);
});

describe("a branch on a model's input", () => {
  const branching = (ifTrue, length) => {
    const g = new GraphBuilder();
    const [condition, x] = [g.input(BOOL), g.input(vector(length))];
    const negated = (h, [y]) => [h.op("negate", [y])];
    return g.graph(choose(g, condition, [x], (h, [y]) => [ifTrue(h, y)], negated));
  };
  const faulty = (g, x) => g.op("add", [x, g.ints([1, 2, 3])]);

  test("stays in one run of kernels around any number of decided ones", () => {
    const decided = (g, x, depth) => {
      if (depth === 0) return g.op("abs", [x]);
      const inner = (h, [y]) => [decided(h, y, depth - 1)];
      return choose(g, g.constant(bool(true)), [x], inner, (_, values) => values)[0];
    };
    expect(kindsOf(branching((g, x) => decided(g, x, 8), 2))).toEqual(["kernels"]);
  });

  test("stays in one run of kernels if one side cannot take the shapes", () => {
    expect(kindsOf(branching(faulty, 2))).toEqual(["kernels"]);
  });

  test.each([
    ["gives another shape", (g, x) => g.op("concat", [x, x])],
    ["cannot take the shapes", faulty],
  ])("is not compiled for each length if the other side %s", (_, other) => {
    let modules = 0;
    const newCode = () => {
      modules++;
      return new WasmModuleBuilder(portableWasmTarget);
    };
    const model = load(branching(other, -1), { newCode });
    for (let length = 4; length < 30; length++) {
      expect(on(model, bool(false), new Int32Array(length).fill(length))).toEqual([Array(length).fill(-length)]);
    }
    expect(modules).toBeLessThanOrEqual(4);
  });
});
