import { tensor } from "@kernlet/tensor-types";
import { describe, expect, test, vi } from "vitest";
import { compilePortably, expectClose, GraphBuilder, load, random, run } from "./build-graph.ts";

const FLOATS = { dtype: "float32", shape: [2] };
const INT = { dtype: "int32", shape: [] };
const BOOL = { dtype: "bool", shape: [] };
const failure = (code, message = "") => expect.objectContaining({ code, message: expect.stringContaining(message) });
const only = (outputs) => [...Object.values(outputs)[0].data];

test("cycling through 200 lengths packs the weights once, and memory levels off", () => {
  const g = new GraphBuilder();
  let reads = 0;
  let x = g.input({ dtype: "float32", shape: [-1, 16] });
  for (let layer = 0; layer < 8; layer++) {
    const read = () => {
      reads++;
      return random("float32", [16, 16], layer);
    };
    const weights = g.value({ dtype: "float32", shape: [16, 16], read });
    x = g.op("softmax", [g.op("fullyConnected", [x, weights])]);
  }
  const model = load(g.graph([x]));
  const whole = random("float32", [200, 16], 1);
  const [want] = Object.values(model.runSync([whole]));
  const readsAtFirst = reads;
  const cycle = () => {
    for (let rows = 1; rows <= 200; rows++) {
      const first = (source) => tensor("float32", [rows, 16], source.data.slice(0, 16 * rows));
      expectClose(Object.values(model.runSync([first(whole)]))[0], first(want));
    }
    return model.memoryBytes;
  };
  expect(cycle()).toBe(cycle());
  expect(reads).toBe(readsAtFirst);
});

test("a shape may come from an input's data, and a bad one leaves the model usable", () => {
  const g = new GraphBuilder();
  const [x, shape] = [g.input({ dtype: "float32", shape: [6] }), g.input({ dtype: "int32", shape: [2] })];
  const model = load(g.graph([g.op("transpose", [g.op("reshape", [g.op("relu", [x]), shape]), g.ints([1, 0])])]));
  const transposed = (...sizes) => only(model.runSync([Float32Array.of(1, 2, 3, 4, 5, 6), Int32Array.from(sizes)]));
  expect(transposed(2, 3)).toEqual([1, 4, 2, 5, 3, 6]);
  expect(() => transposed(4, 2)).toThrow(failure("InvalidShape", "cannot reshape [6] to [4, 2]"));
  expect(transposed(3, 2)).toEqual([1, 3, 5, 2, 4, 6]);
});

test("a length that comes from data stops compiling once it has varied", () => {
  const g = new GraphBuilder();
  const model = load(g.graph([g.op("range", [g.ints(0), g.input(INT), g.ints(1)])]));
  const count = (length) => only(model.runSync([Int32Array.of(length)]));
  for (const length of [3, 4]) count(length);
  const compiled = vi.spyOn(WebAssembly, "Instance");
  for (const length of [2, 9, 5]) expect(count(length)).toEqual([...Array(length).keys()]);
  expect(compiled).not.toHaveBeenCalled();
  compiled.mockRestore();
  expect(count(0)).toEqual([]);
});

describe("state", () => {
  const variables = [{ name: "total", kind: "tensor", initial: () => tensor("float32", [2], [10, 20]) }];
  const handleIn = (g) => g.constant(tensor("string", [], ["total"]));

  /** Combines the variable with `x`, and stores the result. */
  function update(g, operator, x) {
    const result = g.op(operator, [g.op("readVariable", [handleIn(g)], {}, FLOATS), x]);
    g.node("assignVariable", [handleIn(g), result], []);
    return result;
  }

  test("carries over, is not touched by a failed run or through an output, and resets", () => {
    const g = new GraphBuilder();
    const total = update(g, "add", g.input(FLOATS));
    const model = load(g.graph([total, g.op("gather", [total, g.input(INT)])], { variables }));
    const add = (index) => model.runSync([Float32Array.of(1, 2), Int32Array.of(index)]);
    Object.values(add(0))[0].data.fill(-1);
    expect(() => add(2)).toThrow(failure("IndexOutOfRange", "index 2"));
    model.profile([Float32Array.of(1, 2), Int32Array.of(0)], { milliseconds: 0 });
    expect(only(add(1))).toEqual([12, 24]);
    model.reset();
    expect(only(add(1))).toEqual([11, 22]);
  });

  test("may change its shape", () => {
    const g = new GraphBuilder();
    const model = load(g.graph([update(g, "concat", g.input(FLOATS))], { variables }));
    model.runSync([Float32Array.of(1, 2)]);
    expect(only(model.runSync([Float32Array.of(3, 4)]))).toEqual([10, 20, 1, 2, 3, 4]);
  });

  function loopGraph() {
    const g = new GraphBuilder();
    const goOn = g.callee((test) => [test.op("cast", [test.input(INT)], {}, BOOL)]);
    const step = g.callee((body) => {
      update(body, "add", body.constant(tensor("float32", [], [1])));
      return [body.op("subtract", [body.input(INT), body.ints(1)])];
    });
    g.node("while", [g.input(INT)], [INT], {}, [goOn, step]);
    return g.graph([g.op("readVariable", [handleIn(g)], {}, FLOATS)], { variables });
  }

  test("is written inside a loop, which maxLoopIterations bounds", () => {
    const model = load(loopGraph(), { maxLoopIterations: 5 });
    expect(() => model.runSync([Int32Array.of(-1)])).toThrow(failure("LoopLimit", "5 iterations"));
    expect(only(model.runSync([Int32Array.of(5)]))).toEqual([15, 25]);
  });
});

describe("custom operators", () => {
  const g = new GraphBuilder();
  const scaled = g.op("custom:Scale", [g.input(FLOATS)], { options: Uint8Array.of(3) });
  const graph = g.graph([g.op("relu", [scaled])]);
  const withScale = (Scale) => [...run(graph, [Float32Array.of(-1, 2)], { customOps: { Scale } })[0].data];
  const outputs = (inputs) => inputs;

  test("are listed with every other missing operator", () => {
    const other = new GraphBuilder();
    other.op("unsupported:B", [other.input(FLOATS)]);
    expect(() => load({ ...graph, subgraphs: [...graph.subgraphs, other.subgraph([])] })).toThrow(
      failure("UnsupportedOperator", "custom:Scale, unsupported:B"),
    );
  });

  test("run as a plain function or as a kernel", () => {
    expect(withScale({ outputs, run: ([x], [factor]) => [{ ...x, data: x.data.map((v) => v * factor) }] })).toEqual([
      0, 6,
    ]);
    const kernel = (k, { inputs, outputs, options }) =>
      k.loop(2, (i) => outputs[0].store(i, inputs[0].load(i).mul(options[0])));
    expect(withScale({ outputs, kernel })).toEqual([0, 6]);
  });

  test("may give a shape that depends on data, but must keep to what they declare", () => {
    const longer = () => [tensor("float32", [3], [1, -2, 3])];
    expect(withScale({ outputs: () => [{ dtype: "float32", shape: [-1] }], run: longer })).toEqual([1, 0, 3]);
    expect(() => withScale({ outputs, run: longer })).toThrow(failure("InvalidShape", "run must return [float32[2]]"));
  });
});

test("memoryLimit refuses a model at load, or a run whose shapes are too large", () => {
  const graphFor = (rows) => {
    const g = new GraphBuilder();
    const x = g.input({ dtype: "float32", shape: [rows, 1] });
    return g.graph([g.op("matmul", [x, x], { transposeB: true })]);
  };
  const options = { memoryLimit: 2 ** 20 };
  expect(() => load(graphFor(1000), options)).toThrow(failure("MemoryLimit", "memoryLimit is 1048576"));
  const model = load(graphFor(-1), options);
  expect(() => model.runSync([random("float32", [1000, 1], 0)])).toThrow(failure("MemoryLimit"));
  expect(only(model.runSync([tensor("float32", [1, 1], [3])]))).toEqual([9]);
});

test("a shape that is joined with an empty slice of another is known while compiling", () => {
  const g = new GraphBuilder();
  const x = g.input({ dtype: "int32", shape: [6] });
  const nothing = g.op("sliceAxes", [g.op("shapeOf", [x]), g.ints([1]), g.ints([9])]);
  const shape = g.op("concat", [g.ints([2, 3]), nothing]);
  const [program] = compilePortably(g.graph([g.op("negate", [g.op("reshape", [x, shape])])])).functions;
  expect(program.next).toBeUndefined();
});
