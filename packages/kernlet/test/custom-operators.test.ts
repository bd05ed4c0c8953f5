import { loadModel, tensor } from "kernlet";
import { expect, test } from "vitest";
import { apply, failure, fileOf, unary } from "./models.ts";

const file = fileOf(unary({ name: "custom:Scale", customOptions: Uint8Array.of(3) }));
const load = (Scale) => loadModel(file, { customOps: { Scale } });
const outputs = (types) => types;
const x = Float32Array.of(1, 2);

test("a plain function gets the inputs and the model's options", async () => {
  const run = ([input], [factor]) => [{ ...input, data: input.data.map((value) => value * factor) }];
  expect(apply(await load({ outputs, run }))).toEqual([3, 6]);
});

test("a kernel does too", async () => {
  const kernel = (k, { inputs: [from], outputs: [to], options: [factor] }) =>
    k.parallel(2, (i) => to.store(i, from.load(i).mul(factor)));
  expect(apply(await load({ outputs, kernel }))).toEqual([3, 6]);
});

test("an output's size may depend on data", async () => {
  const run = ([{ data }]) => [tensor("float32", [data[0]], new Float32Array(data[0]))];
  const model = await load({ outputs: () => [{ dtype: "float32", shape: [-1] }], run });
  expect([apply(model, [3, 0]), apply(model, [1, 0])]).toEqual([[0, 0, 0], [0]]);
});

test("a function can change neither the caller's input nor an earlier output", async () => {
  const reused = tensor("float32", [2], [0, 0]);
  const run = ([{ data }]) => {
    reused.data.set(data);
    data.fill(0);
    return [reused];
  };
  const model = await load({ outputs, run });
  const { y } = model.runSync([x]);
  apply(model, [5, 6]);
  expect([...x, ...y.data]).toEqual([1, 2, 1, 2]);
});

test.each([
  ["nothing", undefined],
  ["no tensor", [x]],
  ["another shape", [tensor("float32", [1], [1])]],
  ["another type", [tensor("int32", [2], [1, 2])]],
])("refuses a function that returns %s", async (_, result) => {
  expect(await failure((await load({ outputs, run: () => result })).run([x]))).toMatch(/^Invalid(Shape|Type): .*Scale/);
});

test("a function's own error reaches the caller, and the model works afterwards", async () => {
  const error = new Error("negative");
  const run = (inputs) => {
    if (inputs[0].data[0] < 0) throw error;
    return inputs;
  };
  const model = await load({ outputs, run });
  await expect(model.run([Float32Array.of(-1, 0)])).rejects.toBe(error);
  expect(apply(model)).toEqual([1, 2]);
});

test.each([null, {}, { outputs }, { outputs, run: 1 }, { outputs, kernel: null }, { outputs: () => 1, run: outputs }])(
  "refuses the definition %o",
  async (definition) => {
    expect(await failure(load(definition))).toMatch(/^InvalidArgument: .*Scale/);
  },
);
