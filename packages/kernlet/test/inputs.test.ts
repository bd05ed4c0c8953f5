import { loadModel, quantize, tensor, toFloat32 } from "kernlet";
import { describe, expect, test } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { adder, failure, fileOf, unary } from "./models.ts";

const relu = (shape, type = {}) => {
  const subgraph = unary({ name: "RELU" });
  const tensors = ["x", "y"].map((name) => ({ name, shape: shape.map(Math.abs), shapeSignature: shape, ...type }));
  return fileOf({ ...subgraph, tensors });
};

/** `a - b`, with the names that Keras gives. */
const keras = (inputs = { left: 0, right: 1 }) =>
  buildModel({
    subgraphs: [
      {
        tensors: ["serving_default_a:0", "serving_default_b:0", "Call:0"].map((name) => ({ name, shape: [2] })),
        operators: [{ name: "SUB", inputs: [0, 1], outputs: [2] }],
        inputs: [0, 1],
        outputs: [2],
      },
    ],
    signatures: [{ key: "serving_default", inputs, outputs: { difference: 2 } }],
  });
const [five, two] = [5, 2].map((value) => Float32Array.of(value, value));

describe("bare data", () => {
  test.each([
    [[-1, 4, 4, 3], 96, [2, 4, 4, 3]],
    [[1, -1, 3], 0, [1, 0, 3]],
    [[-1, -1, 3], 3, [1, 1, 3]],
  ])("for %j, %i values are %j", async (shape, length, expected) => {
    expect((await loadModel(relu(shape))).runSync([new Float32Array(length)]).y.shape).toEqual(expected);
  });

  test("is refused where it fits several shapes", async () => {
    const model = await loadModel(relu([-1, -1, 3]));
    expect(await failure(model.run([new Float32Array(6)]))).toMatch(/^InvalidShape: .*"x".*several shapes/);
  });
});

describe("a lone input", () => {
  test("may be a tensor or data", async () => {
    const model = await loadModel(adder());
    for (const input of [two, tensor("float32", [1, 2], two)])
      expect([...model.runSync(input).y.data]).toEqual([12, 22]);
  });

  test("may be strings", async () => {
    const tensors = [{ name: "x", type: "string" as const, shape: [2] }];
    const model = await loadModel(fileOf({ tensors, inputs: [0], outputs: [0] }));
    for (const inputs of [["a", "b"], [["a", "b"]]]) expect(model.runSync(inputs).x.data).toEqual(["a", "b"]);
  });

  test("is not confused with an input named dtype", async () => {
    const model = await loadModel(fileOf({ tensors: [{ name: "dtype", shape: [2] }], inputs: [0], outputs: [0] }));
    expect(model.runSync({ dtype: two }).dtype.data).toEqual(two);
  });

  test("is refused by a model of two", async () => {
    expect(await failure((await loadModel(keras())).run(two))).toMatch(/^InvalidArgument: .*by position.*"left"/);
  });
});

describe("a signature's names", () => {
  test("work beside the tensors' own, and each output is listed once", async () => {
    const model = await loadModel(keras());
    expect(model.inputs.map(({ aliases }) => aliases)).toEqual([["left"], ["right"]]);
    const outputs = model.runSync({ right: two, "serving_default_a:0": five });
    expect([...outputs.difference.data]).toEqual([3, 3]);
    expect(Object.entries(outputs)).toEqual([["Call:0", outputs.difference]]);
    const twice = { left: five, "serving_default_a:0": five, right: two };
    expect(await failure(model.run(twice))).toMatch(/^InvalidArgument: .*another name/);
  });

  test("never take a tensor's own name away", async () => {
    const model = await loadModel(keras({ "serving_default_b:0": 0, right: 1 }));
    const outputs = model.runSync({ "serving_default_a:0": five, "serving_default_b:0": two });
    expect([...outputs.difference.data]).toEqual([3, 3]);
  });
});

describe("shapes", () => {
  test("replaces a fixed shape, under any of an input's names", async () => {
    const model = await loadModel(keras(), { shapes: { left: [3, 2], "serving_default_b:0": [1] } });
    expect(model.outputs[0].shape).toEqual([3, 2]);
    expect([...model.runSync([new Float32Array(6), Float32Array.of(1)]).difference.data]).toEqual(Array(6).fill(-1));
  });

  test("opens a dimension", async () => {
    const model = await loadModel(adder(), { shapes: { x: [-1, 2] } });
    expect([...model.runSync(new Float32Array(4)).y.data]).toEqual([10, 20, 10, 20]);
  });

  test.each([
    [{ z: [1] }, /^UnknownInput: .*"z".*"x"/],
    [{ x: [1.5] }, /^InvalidShape: .*"x"/],
    [{ x: 2 }, /^InvalidShape: .*"x"/],
    [{ x: [1, 3] }, /^InvalidShape: ADD/],
    [[[1, 2]], /^InvalidArgument/],
  ])("refuses %j", async (shapes, message) => {
    expect(await failure(loadModel(adder(), { shapes }))).toMatch(message);
  });
});

describe("an input of unknown rank", () => {
  test("takes any shape, and a scalar as bare data", async () => {
    const model = await loadModel(relu([]));
    expect(model.inputs[0].anyRank).toBe(true);
    expect(model.runSync(Float32Array.of(-1)).y).toEqual(tensor("float32", [], [0]));
    expect(model.runSync(tensor("float32", [1, 2], [-1, 3])).y).toEqual(tensor("float32", [1, 2], [0, 3]));
    expect(await failure(model.run(two))).toMatch(/^InvalidShape: .*any other shape/);
  });

  test("need not work as a scalar", async () => {
    const model = await loadModel(fileOf(unary({ name: "SOFTMAX", options: [9, { float: 1 }] }, [])));
    expect([...model.runSync(tensor("float32", [2], two)).y.data]).toEqual([0.5, 0.5]);
  });

  test("is not one that is known to be a scalar", async () => {
    const model = await loadModel(relu([], { hasRank: true }));
    expect(await failure(model.run(tensor("float32", [2], two)))).toMatch(/^InvalidShape/);
  });
});

describe("stated types", () => {
  test.each([
    { inputs: "float32", outputs: { difference: "float32" } },
    { inputs: { left: "float32", right: "float32" } },
  ])("%j fit", async (types) =>
    expect((await loadModel(keras(), { types })).runSync([five, two]).difference.data[0]).toBe(3),
  );

  test.each([
    [{ outputs: "int8" }, /^InvalidType: output "Call:0" is stated to be int8, but is float32/],
    [{ outputs: { y: "float32" } }, /^InvalidType: .*"y".*"difference"/],
    [{ inputs: { left: "float32" } }, /^InvalidType: .*lacks "serving_default_b:0"/],
    [{ inputs: "float" }, /^InvalidArgument: "float" is no data type/],
  ])("%j do not", async (types, message) => {
    expect(await failure(loadModel(keras(), { types }))).toMatch(message);
  });
});

test("toFloat32 undoes quantize, and gives no shared memory", () => {
  const shared = tensor("float32", [2], new Float32Array(new SharedArrayBuffer(8)).fill(1.5));
  expect(toFloat32(shared).data.buffer).toBeInstanceOf(ArrayBuffer);
  expect([...toFloat32(quantize(shared, "int8", { scale: 0.5, zeroPoint: 3 })).data]).toEqual([1.5, 1.5]);
});
