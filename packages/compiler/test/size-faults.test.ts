import { tensor } from "@kernlet/tensor-types";
import { expect, test } from "vitest";
import { expectClose, GraphBuilder, load, random, run } from "./build-graph.ts";
import { BOOL, choose, INT } from "./random-flow.ts";

const OPEN = { dtype: "int32", shape: [-1] };
const on = (model, ...inputs) => Object.values(model.runSync(inputs)).map(({ data }) => [...data]);

test("arithmetic on a size wraps as int32 does, whichever size came first", () => {
  const g = new GraphBuilder();
  const product = g.op("multiply", [g.op("shapeOf", [g.input(OPEN)]), g.ints(100_000_000)]);
  const model = load(g.graph([g.op("less", [product, g.ints(0)], {}, BOOL)]));
  expect([3, 21, 22, 43, 4].map((length) => on(model, new Int32Array(length))[0][0])).toEqual([0, 0, 1, 0, 0]);
});

test("a constant in the shape of an open input can be used after a shape that depends on data", () => {
  const g = new GraphBuilder();
  const [x, count] = [g.input({ dtype: "int32", shape: [-1, -1] }), g.input({ dtype: "int32", shape: [1] })];
  const table = g.op("reshape", [g.ints([1, 2, 3, 4, 5, 6]), g.op("shapeOf", [x])]);
  const filled = g.op("fill", [count, g.ints(1)]);
  const model = load(g.graph([g.op("transpose", [table]), filled]));
  const zeros = (...shape) => tensor("int32", shape, Array(6).fill(0));
  expect(on(model, zeros(2, 3), Int32Array.of(1))).toEqual([[1, 4, 2, 5, 3, 6], [1]]);
  expect(on(model, zeros(3, 2), Int32Array.of(1))).toEqual([[1, 3, 5, 2, 4, 6], [1]]);
});

test("sizes that are pinned one after another do not each start the tracing over", () => {
  const g = new GraphBuilder();
  const lengths = Array.from({ length: 200 }, (_, i) => i + 2);
  const inputs = lengths.map(() => g.input(OPEN));
  const first = g.op("sum", [inputs[0]]);
  const pinned = inputs.map((x) => g.op("mirrorPad", [x, g.ints([0, 1], [1, 2])]));
  let traces = 0;
  const model = load(g.graph([first, pinned.at(-1)]), { backend: { reduce: () => void traces++ } });
  expect(on(model, ...lengths.map((length) => new Int32Array(length).fill(1)))).toEqual([[2], Array(202).fill(1)]);
  expect(traces).toBeLessThan(12);
});

test("a fault in a branch on the length is raised only at lengths that take it", () => {
  const g = new GraphBuilder();
  const x = g.input(OPEN);
  const isLong = g.op("less", [g.ints(4), g.op("gather", [g.op("shapeOf", [x], {}, INT), g.ints(0)])], {}, BOOL);
  const model = load(
    g.graph(
      choose(
        g,
        isLong,
        [x],
        (h, [y]) => [h.op("reshape", [y, h.ints([6])])],
        (_, values) => values,
      ),
    ),
  );
  for (const length of [3, 6, 2]) expect(on(model, new Int32Array(length))[0]).toHaveLength(length);
  expect(() => on(model, new Int32Array(5))).toThrow(expect.objectContaining({ code: "InvalidShape" }));
});

test("a product with integer weights is as exact when the input's depth is open as when it is fixed", () => {
  const input = random("float32", [3, 5], 1);
  const [open, fixed] = [-1, 5].map((depth) => {
    const g = new GraphBuilder();
    const weights = g.constant(random("int8", [5, 8], 2, { quantization: { scale: 1 / 128, zeroPoint: 0 } }));
    return run(g.graph([g.op("matmul", [g.input({ dtype: "float32", shape: [3, depth] }), weights])]), [input])[0];
  });
  expectClose(open, fixed);
});
