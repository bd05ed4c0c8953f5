import { loadModel, tensor } from "kernlet";
import { expect, test } from "vitest";
import { adder, apply, failure, fileOf, unary } from "./models.ts";

const x = Float32Array.of(1, 2);
const rows = (count, value = 1) => tensor("float32", [count, 2], Array(2 * count).fill(value));

function detached() {
  const data = x.slice();
  structuredClone(data, { transfer: [data.buffer] });
  return data;
}

test.each([
  ["a missing input", {}, "MissingInput", /missing/],
  ["an empty list", [], "MissingInput", /missing/],
  ["an unknown name", { x, z: x }, "UnknownInput", /no input "z"/],
  ["too many inputs", [x, x], "UnknownInput", /position 1/],
  ["no inputs at all", undefined, "InvalidArgument", /by name/],
  ["null", { x: null }, "InvalidType", /null/i],
  ["a plain array", { x: [1, 2] }, "InvalidType", /Float32Array/],
  ["another typed array", { x: Int32Array.of(1, 2) }, "InvalidType", /Int32Array/],
  ["another dtype", { x: tensor("int32", [1, 2], [1, 2]) }, "InvalidType", /got int32/],
  ["too much data", { x: new Float32Array(3) }, "InvalidShape", /got 3/],
  ["detached data", { x: detached() }, "InvalidShape", /got 0/],
  ["another shape", { x: tensor("float32", [2, 1], x) }, "InvalidShape", /\[2, 1\]/],
  ["another rank", { x: tensor("float32", [2], x) }, "InvalidShape", /\[2\]/],
  ["a shape that is not whole", { x: { dtype: "float32", shape: [0.5, 4], data: x } }, "InvalidShape", /0\.5/],
])("refuses %s, says what it expects, and works afterwards", async (_, inputs, code, detail) => {
  const model = await loadModel(adder());
  const message = await failure(model.run(inputs));
  expect(message).toMatch(new RegExp(`^${code}: .*"x".*float32 ?\\[1, 2\\]`));
  expect(message).toMatch(detail);
  expect(apply(model)).toEqual([11, 22]);
});

test("holds a dynamic input to its fixed dimensions", async () => {
  const model = await loadModel(adder([10, 20], -1));
  expect(await failure(model.run([new Float32Array(3)]))).toMatch(/^InvalidShape: .*"x".*no multiple of 2/);
  expect(await failure(model.run([tensor("float32", [2, 1], x)]))).toMatch(/^InvalidShape: .*"x"/);
  expect(model.runSync([rows(0)]).y.shape).toEqual([0, 2]);
  expect([...model.runSync([rows(2)]).y.data]).toEqual([11, 21, 11, 21]);
});

test.each([ArrayBuffer, SharedArrayBuffer])("reads a view into a %o, and changes nothing", async (Memory) => {
  const all = new Float32Array(new Memory(20));
  all.set([9, 1, 2, 9, 9]);
  const { y } = await (await loadModel(adder())).run([all.subarray(1, 3)]);
  expect([[...y.data], [...all]]).toEqual([
    [11, 22],
    [9, 1, 2, 9, 9],
  ]);
});

test("takes a Buffer at an odd offset, and never hands its memory back", async () => {
  const tensors = [{ name: "x", type: "uint8" as const, shape: [3] }];
  const model = await loadModel(fileOf({ tensors, inputs: [0], outputs: [0] }));
  const input = Buffer.from([0, 1, 2, 3]).subarray(1);
  const { data } = model.runSync([input]).x;
  input.fill(0);
  expect([...data]).toEqual([1, 2, 3]);
});

test("an output outlasts later runs, growing memory and dispose", async () => {
  const model = await loadModel(adder([10, 20], -1));
  const { y } = model.runSync([rows(1)]);
  const before = model.memoryBytes;
  model.runSync([rows(100_000, 5)]);
  expect(model.memoryBytes).toBeGreaterThan(before);
  model.dispose();
  expect([...y.data]).toEqual([11, 21]);
});

test("a change to an output, even a constant one, does not reach the model", async () => {
  const model = await loadModel(fileOf({ tensors: [{ name: "y", shape: [2], data: x }], outputs: [0] }));
  const { y } = model.runSync([]);
  y.data.fill(0);
  y.shape.push(3);
  model.outputs[0].shape.push(3);
  expect(model.runSync([]).y).toEqual({ dtype: "float32", shape: [2], data: x });
});

test("overlapping runs of several models do not disturb each other", async () => {
  const models = await Promise.all([0, 100, 200].map((addend) => loadModel(adder([addend, addend], -1))));
  const results = Array.from({ length: 30 }, (_, i) => {
    const input = rows(1 + (i % 4), i);
    const running = models[i % 3].run([input]);
    input.data.fill(-1);
    return running;
  });
  for (const [i, { y }] of (await Promise.all(results)).entries()) {
    expect(y).toEqual(rows(1 + (i % 4), i + 100 * (i % 3)));
  }
});

test("a name such as __proto__ is only a name", async () => {
  const tensors = ["constructor", "__proto__"].map((name) => ({ name, shape: [2] }));
  const model = await loadModel(fileOf({ ...unary({ name: "RELU" }), tensors }));
  expect(await failure(model.run({}))).toMatch(/^MissingInput/);
  expect(Object.entries(model.runSync({ constructor: x }))).toEqual([["__proto__", tensor("float32", [2], x)]]);
});

test("an output named then does not make a run wait for ever", async () => {
  const tensors = ["x", "then"].map((name) => ({ name, shape: [2] }));
  const model = await loadModel(fileOf({ ...unary({ name: "RELU" }), tensors }));
  expect((await model.run([x])).then.data).toEqual(x);
});

test.each(["dispose", Symbol.dispose])("use after %s is a clear error, for that model alone", async (key) => {
  expect(key).toBeDefined();
  const [model, other] = await Promise.all([loadModel(adder()), loadModel(adder())]);
  const running = model.run([x]);
  model[key]();
  model[key]();
  expect([...(await running).y.data]).toEqual([11, 22]);
  for (const use of [() => model.run([x]), () => model.runSync([x]), () => model.profile([x]), () => model.reset()]) {
    expect(await failure((async () => use())())).toBe("Disposed: the model has been disposed");
  }
  expect(apply(other)).toEqual([11, 22]);
});
