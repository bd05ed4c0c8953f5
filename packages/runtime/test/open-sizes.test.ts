import { describe, expect, test } from "vitest";
import { at, call, failing, ints, LENGTH, lengthFormulas, modelOf, valuesOf, vectorProgram } from "./programs.ts";

/** `y = x * length + (3 * length * length + 1) / 2`, for lengths that pass `guard`. */
function scaler(guard = [[1]]) {
  const formulas = [...lengthFormulas, { terms: [[3, 0, 0], [1]], divisor: 2 }, { terms: guard, divisor: 1 }];
  const calls = [call("scale", [0, 1], { sizes: [LENGTH, { formula: 2 }] })];
  return vectorProgram({ buffers: 2, calls, outputs: [1], sizing: { formulas, guards: [3] } });
}
const scaled = (x) => [...x].map((value) => value * x.length + Math.floor((3 * x.length ** 2 + 1) / 2));
const ramp = (length) => Int32Array.from({ length }, (_, i) => i - 3);
const atMost = (most) => [[most], [-1, 0]];

test("one program serves each length, in any order", () => {
  const model = modelOf(scaler());
  for (const length of [3, 3, 0, 20_000, 1, 17, 16, 3]) {
    const { shape, data } = model.runSync(ramp(length)).y;
    expect([shape, [...data]]).toEqual([[length], scaled(ramp(length))]);
  }
});

test("a length that fails a guard is refused each time, and the model works afterwards", () => {
  const model = modelOf(scaler(atMost(4)));
  for (let round = 0; round < 2; round++) {
    expect(() => model.runSync(ramp(5))).toThrow(failing("InvalidShape", "not compiled for int32[5]"));
    expect(valuesOf(model, ramp(4))).toEqual(scaled(ramp(4)));
  }
});

test("formulas need not depend on an argument", () => {
  const formulas = [{ terms: [[2]], divisor: 1 }, lengthFormulas[1]];
  const model = modelOf(
    vectorProgram({ buffers: 2, calls: [call("add", [0, 0, 1])], outputs: [1], sizing: { formulas } }),
  );
  expect(valuesOf(model, ints(1, 2))).toEqual([2, 4]);
});

test("a variant is compiled only when none passes its guards", () => {
  const compiled = [];
  const compile = ([{ shape }]) => {
    compiled.push(shape[0]);
    return scaler(atMost(2 * shape[0]));
  };
  const model = modelOf({ reason: "", keyOf: () => "", compile });
  for (const length of [2, 4, 5, 1, 10, 3, 11]) expect(valuesOf(model, ramp(length))).toEqual(scaled(ramp(length)));
  expect(compiled).toEqual([2, 5, 11]);
});

test("buffers that are not above each other share memory", () => {
  const calls = [call("add", [0, 0, 1]), call("add", [1, 1, 2])];
  const layout = [[], [0], [1]].map((above) => ({ bytes: { formula: 1 }, above }));
  const memoryOf = (layout) => {
    const model = modelOf(vectorProgram({ buffers: 3, calls, outputs: [2], layout }));
    expect(model.runSync(ramp(2 ** 18)).y.data.at(-1)).toBe(4 * (2 ** 18 - 4));
    return Math.floor(model.memoryBytes / 2 ** 20);
  };
  expect([memoryOf(layout), memoryOf(layout.with(2, { ...layout[2], above: [] }))]).toEqual([3, 2]);
});

test("a buffer past 2 GiB is refused, and the model works afterwards", () => {
  const formulas = [lengthFormulas[0], { terms: [[4, 0, 0, 0]], divisor: 1 }];
  const model = modelOf(
    vectorProgram({ buffers: 2, calls: [call("add", [0, 0, 1])], outputs: [1], sizing: { formulas } }),
  );
  expect(() => model.runSync(ramp(1000))).toThrow(failing("LimitExceeded", "2 GiB"));
  expect(valuesOf(model, ints(1, 2))).toEqual([2, 4]);
});

test("a call fails with the words that it wrote, and not with those of an earlier run", () => {
  const failure = { ...at(1), code: "IndexOutOfRange", message: "{} and {}" };
  const layout = [256, 256].map((bytes, i) => ({ bytes, above: i ? [0] : [] }));
  const model = modelOf(
    vectorProgram({ buffers: 2, calls: [call("add", [0, 0, 1], { failure })], outputs: [1], layout }),
  );
  expect(() => model.runSync(ints(1, 2, 3))).toThrow(failing("IndexOutOfRange", "add: 4 and 6"));
  expect(valuesOf(model, ints())).toEqual([]);
  expect(valuesOf(model, ints(0, 2))).toEqual([0, 4]);
});

describe("flow", () => {
  /** While `x[0] < 100`: doubles `x` if `x[0] < 10`, and else adds 50. The loop works in the input's own buffer. */
  const flow = [
    {
      kind: "while",
      label: "LOOP",
      head: [0],
      flag: at(2),
      body: [1, { kind: "if", flag: at(2), ifTrue: [2], ifFalse: [3] }, 4],
    },
  ];
  const calls = [
    call("below", [0, 2], { sizes: [100] }),
    call("below", [0, 2], { sizes: [10] }),
    call("add", [0, 0, 1], { operator: "ADD" }),
    call("scale", [0, 1], { sizes: [1, 50] }),
    call("scale", [1, 0], { sizes: [1, 0] }),
  ];
  const looper = (options?) => modelOf(vectorProgram({ buffers: 3, calls, flow, outputs: [0] }), options);

  test("follows branches and loops", () => {
    const model = looper();
    expect([ints(3, 1), ints(100, 1, 2), ints(99)].map((x) => valuesOf(model, x))).toEqual([
      [112, 104],
      [100, 1, 2],
      [149],
    ]);
  });

  test("counts towards maxLoopIterations", () => {
    const model = looper({ maxLoopIterations: 4 });
    expect(() => model.runSync(ints(0))).toThrow(failing("LoopLimit", "LOOP"));
    expect(valuesOf(model, ints(3))).toEqual([112]);
  });

  test("is profiled call by call", () => {
    expect(looper().profile(ints(3, 1), { milliseconds: 0 })).toMatchObject([
      { label: "below", operator: "below", calls: 5 },
      { label: "below", calls: 4 },
      { label: "add", operator: "ADD", calls: 2, multiplyAdds: 4 },
      { calls: 4 },
      { calls: 2 },
    ]);
  });
});

test("an input is read where it is resident, or in the arena, from run to run", () => {
  const model = modelOf(vectorProgram({ buffers: 2, calls: [call("add", [0, 0, 1])], outputs: [1] }));
  const [a, b] = [ints(1, 2), ints(3, 4)].map((x) => model.runSync(x, { keep: ["y"] }).y);
  const results = [a, b, ints(5, 6), a].map((x) => valuesOf(model, x).join());
  expect(results).toEqual(["4,8", "12,16", "10,12", "4,8"]);
});

test("a resident input stays as it was where its buffer becomes an output", () => {
  const calls = [call("add", [0, 0, 1]), call("add", [1, 1, 0])];
  const model = modelOf(vectorProgram({ buffers: 2, calls, outputs: [0] }));
  const { y } = model.runSync(ints(1), { keep: ["y"] });
  expect([valuesOf(model, y), [...y.readSync().data]]).toEqual([[16], [4]]);
});
