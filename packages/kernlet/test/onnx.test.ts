import { loadGraph, loadModel, recognize, tensor } from "kernlet";
import { describe, expect, test } from "vitest";
import { attribute, buildOnnx, node, onnxAdder, port, raw, unaryOnnx } from "../../onnx/test/build-model.ts";
import { loadModel as loadOnWeb } from "../src/index.ts";
import { loadModel as loadStatically } from "../src/static.ts";
import { adder, apply, failure } from "./models.ts";
import { floats, PLACES, valuesOf } from "./places.ts";

const random = unaryOnnx("RandomUniformLike");

describe.each(PLACES)("%s, an ONNX model", (_, load) => {
  test("takes other shapes", async () => {
    const model = await load(onnxAdder(), { shapes: { x: [-1, 2] } });
    expect(await valuesOf(model.run(floats(1, 2, 3, 4)))).toEqual([11, 22, 13, 24]);
  });

  test("has the names of its dimensions in its metadata, if any has one", async () => {
    const named = [{ dimensionNames: ["rows", ""] }];
    expect((await load(onnxAdder("rows"))).metadata).toEqual({ inputs: named, outputs: named, problems: [] });
    expect((await load(onnxAdder())).metadata).toBeUndefined();
  });

  test("follows a seed", async () => {
    const draw = async (seed) => valuesOf((await load(random, { seed })).run(floats(0, 0)));
    expect(await draw(1)).toEqual(await draw(1));
    expect(await draw(1)).not.toEqual(await draw(2));
  });

  test("takes a list of one for a scalar, and no other shape", async () => {
    const model = await load(unaryOnnx("Neg", []));
    expect((await model.run(tensor("float32", [1], [3]))).y).toEqual(tensor("float32", [], [-3]));
    expect(await failure(model.run(tensor("float32", [1, 1], [3])))).toMatch(/^InvalidShape/);
  });
});

test.each([
  ["on the web", loadOnWeb],
  ["with no import()", loadStatically],
])("both formats load %s, with their rare operators", async (_, load) => {
  for (const file of [adder(), onnxAdder()]) expect(apply(await load(file))).toEqual([11, 22]);
  expect((await load(random)).runSync(floats(0, 0)).y.shape).toEqual([2]);
});

test.each([1, "rows"])("an output's declared shape is only a label, with %s rows", async (rows) => {
  const file = buildOnnx({
    nodes: [node("Neg", ["x"], ["y"])],
    inputs: [port("x", [rows, 2])],
    outputs: [port("y", [7])],
  });
  const model = await loadModel(file);
  expect(model.runSync(floats(1, 2)).y.shape).toEqual([1, 2]);
});

test("a profile names ONNX's operators", async () => {
  const entries = (await loadModel(onnxAdder())).profile(floats(1, 2), { milliseconds: 0 });
  expect(entries.map(({ operator }) => operator)).toEqual(["Add"]);
});

test("a custom operator gets its attributes, and an empty tensor for an input that is left out", async () => {
  const attributes = {
    gain: attribute.float(1.5),
    axes: attribute.ints([1, -1]),
    mode: attribute.string("soft"),
    table: attribute.tensor(raw("", tensor("int32", [1], [4]))),
  };
  const nodes = [node("my.domain.Scale", ["x", "", "x", ""], ["y"], attributes)];
  const file = buildOnnx({ nodes, inputs: [port("x", [2])], outputs: [port("y", [2])] });
  const seen = [];
  const Scale = {
    outputs: (types, _, given) =>
      seen.push(
        types.map(({ shape }) => shape),
        given,
      ) && [types[0]],
    run: ([x], _, { gain }) => [
      tensor(
        "float32",
        x.shape,
        x.data.map((value) => value * gain),
      ),
    ],
  };
  const model = await loadModel(file, { customOps: { "my.domain.Scale": Scale } });
  expect([...model.runSync(floats(2, 4)).y.data]).toEqual([3, 6]);
  expect(seen).toEqual([[[2], [0], [2]], { gain: 1.5, axes: [1, -1], mode: "soft", table: tensor("int32", [1], [4]) }]);
});

test("loadGraph reads either format", async () => {
  for (const [format, file] of Object.entries({ tflite: adder(), onnx: onnxAdder() })) {
    const { graph, ...rest } = await loadGraph(file);
    expect(rest).toMatchObject({ format, fileBytes: file.length });
    expect(graph.subgraphs[0].nodes[0].operator).toBe("add");
  }
});

describe("an image in planes", () => {
  const [red, blue] = [
    [255, 0, 0, 255],
    [0, 0, 255, 255],
  ];
  const pixels = { width: 2, height: 2, data: Uint8ClampedArray.from([red, blue, blue, blue].flat()) };
  const labels = ["red", "green", "blue"];

  test("is segmented by a score for each class", async () => {
    const { mask } = await recognize(await loadModel(unaryOnnx("Relu", [1, 3, "h", "w"])), pixels, { labels });
    expect([...mask.data]).toEqual([0, 2, 2, 2]);
  });

  test("is classified by scores that keep their spatial axes", async () => {
    const { classes } = await recognize(await loadModel(unaryOnnx("GlobalAveragePool", [1, 3, 2, 2])), pixels, {
      labels,
    });
    expect(classes.map(({ label }) => label)).toEqual(["blue", "red", "green"]);
  });
});

test.each([
  [".ort", "\x14\0\0\0ORTM\0\0"],
  ["safetensors", '\x08\x01\0\0\0\0\0\0{"weight":{'],
  ["GGUF", "GGUF\x03\0\0\0"],
  ["PyTorch", "PK\x03\x04\0\0\x08\x08\0\0model/data.pkl"],
  ["PyTorch", "\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19."],
  ["zip", "PK\x03\x04\0\0\x08\x08\0\0model.onnx"],
  ["damaged or of another format", "\x89PNG\r\n\x1a\n\0\0\0\rIHDR"],
])("says that a file is %s", async (what, start) => {
  const message = await failure(loadModel(Buffer.from(start, "latin1")));
  expect(message).toMatch(new RegExp(`^InvalidModel: expected a .tflite or an ONNX model, but the file is .*${what}`));
});
