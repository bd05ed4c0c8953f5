import { portableWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { tensor } from "@kernlet/tensor-types";
import { describe, expect, test } from "vitest";
import { whyDeferred } from "../src/index.ts";
import { compilePortably, expectClose, GraphBuilder, graphOf, load, random, run, TARGETS } from "./build-graph.ts";
import { OPEN_GRAPHS } from "./open-graphs.ts";

const INT = { dtype: "int32", shape: [] };
/** Around every tile's height and width, and every vector's length. */
const LENGTHS = [9, 1, 2, 3, 4, 5, 6, 7, 8, 11, 13, 16, 17, 33];
const failure = (code, message = "") => expect.objectContaining({ code, message: expect.stringContaining(message) });

/** A model, and how many modules it has had built. */
function counted(graph, options = {}) {
  const count = { modules: 0 };
  const newCode = () => {
    count.modules++;
    return new WasmModuleBuilder(portableWasmTarget);
  };
  return [load(graph, { ...options, newCode }), count];
}

describe.each(Object.entries(OPEN_GRAPHS))("%s", (name, [declared, build]) => {
  const graph = graphOf(declared, build);
  const last = declared.lastIndexOf(-1);
  const inputOf = (length) => {
    const shape = declared.map((size, axis) => (size >= 0 ? size : axis === last ? length : 2));
    return random("float32", shape, length);
  };
  // A quantized result may land one step away.
  const tolerance = /quantized|byte/.test(name) ? 1 / 63 : /hybrid/.test(name) ? 0.01 : undefined;

  test.each(TARGETS)("gives what kernels for the exact shape give, on %j", (target) => {
    const [model, count] = counted(graph, { target });
    const general = load(graph, { target, general: true });
    for (const length of LENGTHS) {
      const input = inputOf(length);
      const [want] = run(graphOf(input.shape, build), [input], { target });
      for (const one of [model, general]) expectClose(Object.values(one.runSync([input]))[0], want, tolerance);
    }
    // One for a length of 1, one for the rest, and one more if it matters whether a length equals the batch.
    expect(count.modules).toBeLessThanOrEqual(3);
  });

  test("compiles to one program for all sizes", () => {
    expect(whyDeferred(compilePortably(graph, { general: true }))).toBeUndefined();
  });
});

test("an operator that needs a number has the model compiled for each, and only for that size", () => {
  const build = (g, x) => g.op("resizeNearest", [x, g.ints([4, 4])]);
  const [model, count] = counted(graphOf([-1, -1, 3, 1], build));
  for (const shape of [
    [2, 5, 3, 1],
    [3, 5, 3, 1],
    [2, 6, 3, 1],
    [4, 6, 3, 1],
    [7, 5, 3, 1],
  ]) {
    const input = random("float32", shape, 1);
    expectClose(Object.values(model.runSync([input]))[0], run(graphOf(shape, build), [input])[0]);
  }
  expect(count.modules).toBe(2);
  expect(whyDeferred(compilePortably(graphOf([-1, -1, 3, 1], build), { general: true }))).toMatch("dynamic shape");
});

test("a shape that is computed in floats pins its sizes", () => {
  const build = (g, x) => {
    const halved = g.op("multiply", [
      g.op("cast", [g.op("shapeOf", [x], {}, INT)], {}, g.values[x]),
      g.constant(tensor("float32", [], [0.5])),
    ]);
    return g.op("slice", [x, g.ints([0]), g.op("cast", [halved], {}, INT)]);
  };
  const model = load(graphOf([-1], (g, x) => build(g, x)));
  for (const length of [4, 7, 4])
    expect(Object.values(model.runSync([new Float32Array(length)]))[0].shape).toEqual([length >> 1]);
});

test("sizes that were equal in one run may differ in the next, and a fault is told in numbers", () => {
  const g = new GraphBuilder();
  const [a, b] = [0, 1].map(() => g.input({ dtype: "float32", shape: [-1] }));
  const [joining, adding] = [g.op("concat", [a, b]), g.op("add", [a, b])].map((output, i) =>
    load({ ...g.graph([output]), subgraphs: [{ ...g.subgraph([output]), nodes: [g.nodes[i]] }] }),
  );
  const on = (model, ...lists) => [
    ...Object.values(model.runSync(lists.map((data) => Float32Array.from(data))))[0].data,
  ];
  expect(on(joining, [1, 2], [3, 4])).toEqual([1, 2, 3, 4]);
  expect(on(joining, [1, 2], [3, 4, 5])).toEqual([1, 2, 3, 4, 5]);
  expect(on(joining, [], [3, 4, 5])).toEqual([3, 4, 5]);
  expect(on(adding, [1, 2], [3, 4])).toEqual([4, 6]);
  expect(() => on(adding, [1, 2], [3, 4, 5])).toThrow(failure("InvalidShape", "cannot broadcast [2] with [3]"));
  expect(on(adding, [1], [3, 4, 5])).toEqual([4, 5, 6]);
});

test("a length that leaves a tensor empty gets a program of its own", () => {
  const build = (g, x) => g.op("conv2d", [x, g.constant(random("float32", [2, 1, 5, 1], 1))]);
  const model = load(graphOf([1, 1, -1, 1], build));
  for (const length of [9, 4, 5, 3, 20]) {
    const input = random("float32", [1, 1, length, 1], length);
    expectClose(Object.values(model.runSync([input]))[0], run(graphOf(input.shape, build), [input])[0]);
  }
});

test("an index is checked against the size of the run at hand", () => {
  const g = new GraphBuilder();
  const model = load(g.graph([g.op("gather", [g.input({ dtype: "float32", shape: [-1] }), g.input(INT)])]));
  expect(Object.values(model.runSync([Float32Array.of(5, 6, 7, 8), Int32Array.of(3)]))[0].data[0]).toBe(8);
  expect(() => model.runSync([new Float32Array(3), Int32Array.of(3)])).toThrow(
    failure("IndexOutOfRange", "index 3 is outside an axis of size 3"),
  );
});

test("a general program refuses sizes that it is not right for", () => {
  const [, build] = OPEN_GRAPHS["a table's first rows"];
  const model = load(graphOf([-1, 3], build), { general: true });
  expect(Object.values(model.runSync([new Float32Array(64 * 3)]))[0].shape).toEqual([64, 3]);
  for (const rows of [0, 65])
    expect(() => model.runSync([new Float32Array(rows * 3)])).toThrow(failure("InvalidShape", `[${rows}, 3]`));
});

test("state that grows compiles only until it is seen to", () => {
  const g = new GraphBuilder();
  const handle = g.constant(tensor("string", [], ["cache"]));
  const type = { dtype: "float32", shape: [1] };
  const cache = g.op("concat", [g.op("readVariable", [handle], {}, type), g.input(type)]);
  g.node("assignVariable", [handle, cache], []);
  const variables = [{ name: "cache", kind: "tensor", initial: () => tensor("float32", [0], []) }];
  const [model, count] = counted(g.graph([g.op("sum", [cache])], { variables }));
  for (let n = 1; n <= 50; n++)
    expect(Object.values(model.runSync([Float32Array.of(n)]))[0].data[0]).toBe((n * (n + 1)) / 2);
  expect(count.modules).toBeLessThanOrEqual(4);
});
