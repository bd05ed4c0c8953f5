// What the recorded ONNX cases cannot show: quantized operands, and inputs that other engines do not get through.
import { tensor } from "@kernlet/tensor-types";
import { expect, test } from "vitest";
import * as ops from "../src/index.ts";
import { expectCode, expectTensor, floats, pattern } from "./helpers.ts";

const bytes = tensor(
  "uint8",
  [1, 3, 4, 5],
  Array.from({ length: 60 }, (_, i) => (i * 37) % 256),
  { scale: 0.5, zeroPoint: 100 },
);
const output = { dtype: "int8", quantization: { scale: 0.75, zeroPoint: -20 } };
const window = {
  window: [3, 2],
  strides: [2, 2],
  padding: [
    [1, 1],
    [1, 0],
  ],
  roundsUp: true,
  channelsFirst: true,
};

test.each([
  ["maxPool", (x, more) => ops.maxPool(x, { ...window, ...more })],
  ["averagePool", (x, more) => ops.averagePool(x, { ...window, countsPadding: true, ...more })],
  ["averagePool of whole images", (x, more) => ops.averagePool(x, { channelsFirst: true, ...more })],
  ["nearest resize", (x, more) => ops.resize(x, [1, 3, 8, 10], { ...more })],
  ["linear resize", (x, more) => ops.resize(x, [1, 3, 7, 3], { mode: "linear", ...more })],
])("%s of quantized values is within half a step of the real result", (_, operator) => {
  const [got, want] = [operator(bytes, { output }), operator(ops.dequantize(bytes))];
  expect(got).toMatchObject({ ...output, shape: want.shape });
  const errors = ops.dequantize(got).data.map((x, i) => Math.abs(x - want.data[i]));
  expect(Math.max(...errors)).toBeLessThan(0.376);
});

test("a transposed filter with its channels first keeps a scale for each output", () => {
  const scales = { axis: 1, scale: [1, 2], zeroPoint: [0, 0] };
  const filter = tensor("int8", [3, 2, 2, 2], [...pattern([24]).data], scales);
  const wide = { dtype: "int16", quantization: { scale: 0.5, zeroPoint: 0 } };
  for (const strides of [
    [1, 1],
    [2, 2],
  ]) {
    const options = { strides, channelsFirst: true };
    const want = ops.transposeConvolution(ops.dequantize(bytes), ops.dequantize(filter), options);
    expect(ops.dequantize(ops.transposeConvolution(bytes, filter, { ...options, output: wide }))).toEqual(want);
  }
});

test("a dilated window with as many taps as the image does not fit in it", () => {
  expect(ops.maxPool(pattern([1, 3, 1]), { window: [3], dilations: [2], strides: [2] }).shape).toEqual([1, 0, 1]);
});

test("a vast box takes no longer than its image", () => {
  const boxes = floats([2, 4], [-1e8, -1e8, 1e8, 1e8, 0, 0, 3e38, 3e38]);
  const { data } = ops.alignRegions(floats([1, 2, 2, 1], [1, 2, 3, 4]), boxes, tensor("int32", [2], [0, 0]), {
    bins: [1, 1],
  });
  expect(Math.max(...data)).toBeLessThan(1e-12);
});

test("zeros beyond an image stay zeros beside an infinite edge", () => {
  expectTensor(ops.sampleGrid(floats([1, 2, 1], [Infinity, 1]), floats([1, 2, 1], [-9, 0.5])), [1, 2, 1], [0, 1]);
});

test.each([400, 1009])("the transform of a tone of %i samples is one peak", (length) => {
  const tone = Array.from({ length }, (_, i) => Math.cos((2 * Math.PI * 7 * i) / length));
  const { data } = ops.dft(floats([length, 1], tone), { oneSided: true });
  expect(Math.max(...data.map((x, i) => Math.abs(x - (i === 14 ? length / 2 : 0))))).toBeLessThan(1e-6 * length);
});

test("refuses a mode that there is not", () => {
  expectCode(() => ops.resize(pattern([2]), [4], { mode: "area" }), "InvalidArgument");
});
