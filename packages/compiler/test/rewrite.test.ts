import { whyDeferred } from "@kernlet/compiler";
import { checkGraph, GraphBuilder } from "@kernlet/graph";
import { tensor } from "@kernlet/tensor-types";
import { describe, expect, test } from "vitest";
import { compilePortably, random, run } from "./build-graph.ts";

const INT = { dtype: "int32", shape: [] };
const LIST = random("float32", [4, 2, 3], 0);
const ITEM = random("float32", [2, 3], 1);
const int = (value) => tensor("int32", [], [value]);
const failure = (code) => expect.objectContaining({ code });

/** A graph of a list, an index and an item. */
function graphOf(build, list = LIST, item = ITEM) {
  const g = new GraphBuilder();
  return checkGraph(g.graph([build(g, g.input(list), g.input(INT), g.input(item))]));
}

/** Checks that optimising keeps the results at these indices, and says whether one program then serves all of them. */
function hasFixedShapes(build, indices = [0, 1, 3], list = LIST, item = ITEM) {
  const graph = graphOf(build, list, item);
  for (const index of indices) {
    const [plain, fast] = [false, true].map((optimize) => run(graph, [list, int(index), item], { optimize }));
    expect(fast).toEqual(plain);
  }
  return whyDeferred(compilePortably(graph)) === undefined;
}

const vector = (g, index, rest) => g.op("concat", [g.op("reshape", [index, g.ints([1])]), g.ints(rest)]);
const stacked = (g, ...entries) => g.op("stack", entries);
const plus = (g, index, number) => g.op("add", [index, g.ints(number)]);

/** The converter's way to write an item, with the parts in `changes` replaced. */
const write =
  (changes = () => ({})) =>
  (g, list, index, item) => {
    const parts = changes(g, list, index, item);
    const { end = index, start = plus(g, index, 1), row = g.op("expandDims", [item, g.ints(0)]) } = parts;
    const head = g.op("slice", [list, g.ints(parts.headBegin ?? [0, 0, 0]), vector(g, end, [-1, -1])]);
    const tail = g.op("slice", [
      parts.tailOf ?? list,
      vector(g, start, [0, 0]),
      g.ints(parts.tailSizes ?? [-1, -1, -1]),
    ]);
    return g.op("concat", [head, row, tail], parts.attributes, parts.output);
  };

describe("slices around an item", () => {
  test.each([
    ["expanded", () => ({})],
    ["reshaped", (g, _, __, item) => ({ row: g.op("reshape", [item, g.ints([1, -1, 3])]) })],
    ["stacked", (g, _, __, item) => ({ row: stacked(g, item) })],
    ["constant", (g) => ({ row: g.constant(random("float32", [1, 2, 3], 2)) })],
    ["at a sum", (g, _, index) => ({ end: plus(g, plus(g, index, 2), -2), start: g.op("add", [g.ints(1), index]) })],
  ])("that is %s become setItem", (_, changes) => {
    expect(hasFixedShapes(write(changes))).toBe(true);
  });

  test.each([
    ["insert it", (_, __, index) => ({ start: index })],
    ["skip another", (g, _, index) => ({ start: plus(g, index, 2) })],
    ["follow two indices", (g, _, index) => ({ start: plus(g, g.op("floorDivide", [index, g.ints(2)]), 1) })],
    ["start late", () => ({ headBegin: [1, 0, 0] })],
    ["end early", () => ({ tailSizes: [1, -1, -1] })],
    ["come from two lists", (g, list) => ({ tailOf: g.op("negate", [list]) })],
    [
      "hold many rows",
      (g, list) => ({ row: g.op("reshape", [list, g.ints([-1, 2, 3])], {}, { ...LIST, shape: [1, 2, 3] }) }),
    ],
    ["end in an activation", () => ({ attributes: { activation: "relu" } })],
  ])("stay if they %s", (_, changes) => {
    expect(hasFixedShapes(write(changes), [0, 2])).toBe(false);
  });

  test("stay if the join rescales", () => {
    const quantized = (shape, scale) => random("int8", shape, 3, { quantization: { scale, zeroPoint: 0 } });
    const list = quantized(LIST.shape, 1);
    expect(hasFixedShapes(write(), [1], list, quantized(ITEM.shape, 1))).toBe(true);
    expect(hasFixedShapes(write(), [1], list, quantized(ITEM.shape, 0.5))).toBe(false);
  });

  test("refuse an index outside the list", () => {
    expect(() => run(graphOf(write()), [LIST, int(4), ITEM])).toThrow(failure("IndexOutOfRange"));
  });

  test("let a loop that fills a list compile once", () => {
    const carried = (g) => [LIST, INT, ITEM].map((type) => g.input(type));
    const loop = (g, ...args) => {
      const goOn = g.callee((c) => [c.op("less", [carried(c)[1], c.ints(4)], {}, { dtype: "bool", shape: [] })]);
      const step = g.callee((body) => {
        const [list, index, item] = carried(body);
        return [write()(body, list, index, item), plus(body, index, 1), body.op("add", [item, item])];
      });
      return g.node("while", args, [LIST, INT, ITEM], {}, [goOn, step])[0];
    };
    expect(hasFixedShapes(loop)).toBe(true);
  });
});

describe("a slice at a computed index", () => {
  const strided = (entries, masks) => (g, list, index) => {
    const known = (offset) =>
      stacked(g, ...entries.map((at) => (at === "i" ? plus(g, index, offset) : g.ints(at + offset))));
    return g.op("stridedSlice", [list, known(0), known(1), g.ints(entries.map(() => 1))], masks);
  };

  test.each([
    ["x[i]", ["i"], { shrinkMask: 1 }],
    ["x[1:, i]", [1, "i"], { shrinkMask: 2, endMask: 1 }],
    ["x[i, 1:2, i]", ["i", 1, "i"], { shrinkMask: 5 }],
    ["x[..., i]", [0, "i"], { shrinkMask: 2, ellipsisMask: 1 }],
  ])("%s becomes a gather that still counts from the end", (_, entries, masks) => {
    expect(hasFixedShapes(strided(entries, masks), [0, 1, -1, -2])).toBe(true);
    for (const index of [4, -5]) {
      expect(() => run(graphOf(strided(entries, masks)), [LIST, int(index), ITEM])).toThrow(failure("IndexOutOfRange"));
    }
  });

  test.each([
    ["x[i:i + 1], which may be empty,", ["i"], {}],
    ["x[None, i]", [0, "i"], { newAxisMask: 1, shrinkMask: 2 }],
  ])("%s stays", (_, entries, masks) => {
    expect(hasFixedShapes(strided(entries, masks), [0, -1])).toBe(false);
  });

  test("becomes a gather if its size is 1", () => {
    const sized = (size) => (g, list, index) => g.op("slice", [list, vector(g, index, [1, 0]), g.ints([size, 1, -1])]);
    expect([1, 2].map((size) => hasFixedShapes(sized(size), [0, 2]))).toEqual([true, false]);
  });

  test("may cut the axis that has a scale for each channel", () => {
    const quantization = { axis: 0, scale: [1, 2, 3, 4], zeroPoint: [0, 0, 0, 0] };
    const build = (g, list, index) =>
      g.op("slice", [list, vector(g, index, [0, 0]), g.ints([1, -1, -1])], {}, { dtype: "int8", shape: [] });
    expect(hasFixedShapes(build, [2], random("int8", LIST.shape, 4, { quantization }))).toBe(true);
  });

  test("stays a plain copy if the index comes from a shape", () => {
    const build = (g, list, _, item) => strided(["i"], { shrinkMask: 1 })(g, list, g.op("rankOf", [item], {}, INT));
    const [{ instructions }] = compilePortably(graphOf(build)).functions;
    expect(instructions.flatMap(({ calls }) => calls)).toHaveLength(1);
  });
});

describe("calls", () => {
  /** A subgraph that adds 1, under `depth` levels that each call the next `times` times. */
  const nested = (g, depth, times) =>
    Array.from({ length: depth }).reduce(
      (callee) => g.callee((inner) => [callRepeatedly(inner, callee, times)]),
      g.callee((leaf) => [plus(leaf, leaf.input(INT), 1)]),
    );
  const callRepeatedly = (g, callee, times) =>
    Array.from({ length: times }).reduce((x) => g.node("call", [x], [INT], {}, [callee])[0], g.input(INT));

  test.each([
    [30, 1, 1],
    [3, 2, 8],
  ])("are inlined through %i levels", (depth, times, sum) => {
    const g = new GraphBuilder();
    const graph = checkGraph(g.graph([callRepeatedly(g, nested(g, depth, times), 1)]));
    expect(run(graph, [int(0)])).toEqual([int(sum)]);
  });

  test("are refused if many subgraphs each unfold a large one", () => {
    const g = new GraphBuilder();
    const large = nested(g, 16, 2);
    for (let i = 0; i < 100; i++) g.callee((inner) => [callRepeatedly(inner, large, 1)]);
    const graph = checkGraph(g.graph([g.input(INT)]));
    expect(() => compilePortably(graph)).toThrow(failure("LimitExceeded"));
  });
});
