import { expect, test } from "vitest";
import { call, ints, modelOf, valuesOf, vectorProgram } from "./programs.ts";

const moving = (...registers) => ({ instructions: [], results: registers.map((register) => ({ register })) });

test("variables can trade places", () => {
  const model = modelOf(moving(1, 2, 1), { state: [ints(1), ints(2, 3)] });
  const seen = Array.from({ length: 5 }, () => valuesOf(model, ints()).join());
  expect(seen).toEqual(["1", "2,3", "1", "2,3", "1"]);
});

test("a variable can take what another held before the run, as that one is written", () => {
  // (a, b) becomes (a + b + x, a), where the second comes out of the kernels' own copy of a.
  const calls = [call("add", [1, 2, 3]), call("add", [3, 0, 4])];
  const program = vectorProgram({ buffers: 5, inputs: [0, 1, 2], calls, outputs: [4, 4, 1] });
  const model = modelOf(program, { state: [ints(1), ints(0)] });
  expect(Array.from({ length: 6 }, () => valuesOf(model, ints(0))[0])).toEqual([1, 2, 3, 5, 8, 13]);
});

test("a variable takes a copy of an input, whatever becomes of that", () => {
  const model = modelOf(moving(1, 0), { state: [ints(0, 0)] });
  const x = ints(1, 2);
  expect(valuesOf(model, x, { out: { y: x } })).toEqual([0, 0]);
  const { y } = model.runSync(ints(3, 4, 5), { keep: ["y"] });
  expect(valuesOf(model, y)).toEqual([3, 4, 5]);
  y.dispose();
  expect([...model.runSync(ints(9), { keep: ["y"] }).y.readSync().data]).toEqual([1, 2]);
  expect(valuesOf(model, ints())).toEqual([9]);
});
