import { convert } from "@kernlet/convert";
import { tensor } from "@kernlet/tensor-types";
import { readTflite } from "@kernlet/tflite";
import { loadModel } from "kernlet";
import { expect, test } from "vitest";
import type { TensorSpec } from "../../tflite/test/build-model.ts";
import { fileOf } from "./models.ts";

const halves = (...numbers: number[]) => convert(tensor("float32", [numbers.length], numbers), "float16").data;
const half = (shape: number[], more: TensorSpec = {}): TensorSpec => ({ type: "float16", shape, ...more });
const operatorsOf = (file: Uint8Array) => readTflite(file).subgraphs[0].nodes.map(({ operator }) => operator);

test("a model that is float16 throughout keeps that type at its edges", async () => {
  const model = await loadModel(
    fileOf({
      tensors: [
        half([1, 1, 2, 1], { name: "x", shapeSignature: [-1, 1, 2, 1] }),
        half([1, 1, 1, 1], { data: halves(2) }),
        half([1], { data: halves(0.5) }),
        half([1, 1, 2, 1], { name: "features" }),
        half([2, 2], { data: halves(1, 1, 1, -1) }),
        half([1, 2]),
        half([1, 2], { name: "y" }),
      ],
      operators: [
        { name: "CONV_2D", inputs: [0, 1, 2], outputs: [3], options: [1, undefined, 1, 1] },
        { name: "FULLY_CONNECTED", inputs: [3, 4, -1], outputs: [5] },
        { name: "RELU", inputs: [5], outputs: [6] },
      ],
      inputs: [0],
      outputs: [3, 6],
    }),
  );
  expect([...model.inputs, ...model.outputs].map(({ dtype }) => dtype)).toEqual(["float16", "float16", "float16"]);
  const { features, y } = model.runSync([halves(1, 2, 4, -1)]);
  expect(features.data).toEqual(halves(2.5, 4.5, 8.5, -1.5));
  expect(y.data).toEqual(halves(7, 0, 7, 10));
});

test("nothing is rounded or overflows between operators", async () => {
  const model = await loadModel(
    fileOf({
      tensors: [
        half([2]),
        half([2]),
        half([2]),
        half([2], { name: "y" }),
        { type: "int32", shape: [1], data: Int32Array.of(2) },
      ],
      operators: [
        { name: "MUL", inputs: [0, 0], outputs: [1] },
        { name: "RESHAPE", inputs: [1, 4], outputs: [2] },
        { name: "SQRT", inputs: [2], outputs: [3] },
      ],
      inputs: [0],
      outputs: [3],
    }),
  );
  expect(model.runSync([halves(1000, 2 ** -14)]).y.data).toEqual(halves(1000, 2 ** -14));
});

test("a CAST to float16 still rounds", async () => {
  const model = await loadModel(
    fileOf({
      tensors: [{ shape: [1] }, half([1]), half([1], { data: halves(2048) }), half([1]), { name: "y", shape: [1] }],
      operators: [
        { name: "CAST", inputs: [0], outputs: [1] },
        { name: "SUB", inputs: [1, 2], outputs: [3] },
        { name: "CAST", inputs: [3], outputs: [4] },
      ],
      inputs: [0],
      outputs: [4],
    }),
  );
  expect([...model.runSync([Float32Array.of(2049.5)]).y.data]).toEqual([2]);
});

test("state stays float16 from run to run", async () => {
  const model = await loadModel(
    fileOf({
      tensors: [half([1]), half([1], { isVariable: true }), half([1], { name: "y" })],
      operators: [
        { name: "ADD", inputs: [0, 1], outputs: [1] },
        { name: "NEG", inputs: [1], outputs: [2] },
      ],
      inputs: [0],
      outputs: [2],
    }),
  );
  expect([1.5, 2].map((x) => model.runSync([halves(x)]).y.data)).toEqual([halves(-1.5), halves(-3.5)]);
});

test("a table of float16 weights is not widened before rows are picked from it", () => {
  const file = fileOf({
    tensors: [{ type: "int32", shape: [1] }, half([2, 1], { data: halves(1, 2) }), half([1, 1]), { shape: [1, 1] }],
    operators: [
      { name: "GATHER", inputs: [1, 0], outputs: [2] },
      { name: "DEQUANTIZE", inputs: [2], outputs: [3] },
    ],
    inputs: [0],
    outputs: [3],
  });
  expect(operatorsOf(file)).toEqual(["gather", "dequantize"]);
});
