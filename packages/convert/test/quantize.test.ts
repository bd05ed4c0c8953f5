import { convert, dequantize, quantize } from "@kernlet/convert";
import { elementCount, integerRange, tensor, zeros } from "@kernlet/tensor-types";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CHUNK_LENGTH } from "../src/arrays/chunks.ts";
import { firstDifference } from "./patterns.ts";

const TYPES = ["int4", "uint4", "int8", "uint8", "int16", "uint16", "int32"];
const UNIT = { scale: 1, zeroPoint: 0 };

function quantizeOne(real, dtype, scale, zeroPoint) {
  const [least, most] = integerRange(dtype);
  const steps = Math.fround(real / Math.fround(scale)) || 0;
  return Math.min(most, Math.max(least, Math.sign(steps) * Math.round(Math.abs(steps)) + zeroPoint)) + 0;
}

function dequantizeOne(stored, scale, zeroPoint) {
  return Math.fround(Math.fround(stored - zeroPoint) * Math.fround(scale));
}

test("rounds half away from zero, saturates, and takes NaN to the zero point", () => {
  const reals = [0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997, -0.49999997, 1e30, -Infinity, Number.NaN];
  const quantization = { scale: 1, zeroPoint: 10 };
  expect(quantize(tensor("float32", [10], reals), "int8", quantization)).toStrictEqual(
    tensor("int8", [10], [11, 9, 12, 13, 7, 10, 10, 127, -128, 10], quantization),
  );
  const large = tensor("float32", [4], [8388607.5, 8388609, 2 ** 31, -(2 ** 32)]);
  expect([...quantize(large, "int32", UNIT).data]).toEqual([8388608, 8388609, 2 ** 31 - 1, -(2 ** 31)]);
});

test.each(TYPES)("quantizes to %s and back as plain arithmetic does", (dtype) => {
  const [min, max] = dtype === "int32" ? [0, 0] : integerRange(dtype);
  const scales = fc.oneof(fc.constantFrom(0.25, 1), fc.double({ min: 1e-6, max: 100, noNaN: true }));
  const eighths = fc.integer({ min: -2000, max: 2000 }).map((count) => count / 8);
  const lists = fc.array(fc.oneof(fc.float(), eighths), { maxLength: 40, size: "max" });
  fc.assert(
    fc.property(lists, scales, fc.integer({ min, max }), (reals, scale, zeroPoint) => {
      const stored = quantize(tensor("float32", [reals.length], reals), dtype, { scale, zeroPoint });
      expect([...stored.data]).toEqual(reals.map((real) => quantizeOne(real, dtype, scale, zeroPoint)));
      expect([...dequantize(stored).data]).toEqual(Array.from(stored.data, (q) => dequantizeOne(q, scale, zeroPoint)));
    }),
  );
});

test.each([
  [[2, 3, 5], 0],
  [[2, 3, 5], 1],
  [[2, 3, 5], 2],
  [[CHUNK_LENGTH, 3], 1],
  [[200, 3, 33], 1],
  [[2, CHUNK_LENGTH], 1],
  [[2, CHUNK_LENGTH + 1], 1],
  [[3, CHUNK_LENGTH + 5], 0],
  [[2, 150, 61], 1],
  [[3, 1, CHUNK_LENGTH - 1], 1],
  [[0, 3], 1],
  [[3, 0], 0],
  [[3, 0], 1],
])("each element of %j gets its own channel's parameters along axis %i", (shape, axis) => {
  const scale = Array.from({ length: shape[axis] }, (_, channel) => 0.01 + (channel % 13) / 100);
  const zeroPoint = scale.map((_, channel) => (channel % 11) - 5);
  const channelOf = (i) => Math.floor(i / elementCount(shape.slice(axis + 1))) % shape[axis];
  const reals = Float32Array.from({ length: elementCount(shape) + 1 }, (_, i) => 3 * Math.sin(i)).subarray(1);

  const stored = quantize(tensor("float32", shape, reals), "int8", { scale, zeroPoint, axis });
  const steps = Array.from(reals, (x, i) => quantizeOne(x, "int8", scale[channelOf(i)], zeroPoint[channelOf(i)]));
  expect(firstDifference(stored.data, steps)).toBeUndefined();
  const restored = steps.map((q, i) => dequantizeOne(q, scale[channelOf(i)], zeroPoint[channelOf(i)]));
  expect(firstDifference(dequantize(stored).data, restored)).toBeUndefined();
});

test.each(["float8_e4m3fn", "float16", "bfloat16", "float64"])("quantizes from %s", (dtype) => {
  const reals = convert(tensor("float32", [3], [-1.25, 0.75, 96]), dtype);
  expect([...quantize(reals, "uint8", { scale: 0.5, zeroPoint: 128 }).data]).toEqual([125, 130, 255]);
});

test("dequantizes integers that int32 cannot hold", () => {
  const half = { scale: 0.5, zeroPoint: 0 };
  expect([...dequantize(tensor("int64", [2], [-(2n ** 40n), 3n], half)).data]).toEqual([-(2 ** 39), 1.5]);
  expect([...dequantize(tensor("uint64", [1], [2n ** 63n], half)).data]).toEqual([2 ** 62]);
  expect([...dequantize(tensor("uint32", [1], [2 ** 31], half)).data]).toEqual([2 ** 30]);
});

test("fills out", () => {
  const [bytes, reals] = [new Int8Array(2), zeros("float32", [2])];
  const stored = quantize(tensor("float32", [2], [2, -4]), "int8", { scale: 2, zeroPoint: 1 }, { out: bytes });
  expect(stored.data).toBe(bytes);
  expect(dequantize(stored, { out: reals }).data).toBe(reals.data);
  expect([...bytes, ...reals.data]).toEqual([2, -1, 2, -4]);
});

const floats = zeros("float32", [2]);

test.each([
  ["InvalidType", "takes floats", () => quantize(zeros("int8", [2]), "int8", UNIT)],
  ["InvalidType", "got uint32", () => quantize(floats, "uint32", UNIT)],
  ["InvalidType", "got bool", () => quantize(floats, "bool", UNIT)],
  ["InvalidType", "got float16", () => quantize(floats, "float16", UNIT)],
  ["InvalidType", "takes integers", () => dequantize(zeros("float32", [2], UNIT))],
  ["InvalidQuantization", "needs a scale", () => quantize(floats, "int8")],
  ["InvalidQuantization", "above 0", () => quantize(floats, "int8", { scale: 0, zeroPoint: 0 })],
  ["InvalidQuantization", "does not fit float32", () => quantize(floats, "int8", { scale: 1e-60, zeroPoint: 0 })],
  ["InvalidQuantization", "does not fit float32", () => dequantize(zeros("int8", [2], { scale: 1e60, zeroPoint: 0 }))],
  ["InvalidQuantization", "must be 0", () => quantize(floats, "int32", { scale: 1, zeroPoint: 1 })],
  ["InvalidQuantization", "must be within", () => quantize(floats, "int8", { scale: 1, zeroPoint: 2 ** 31 })],
  ["InvalidQuantization", "2 scales", () => quantize(floats, "int8", { scale: [1], zeroPoint: [0], axis: 0 })],
  ["InvalidQuantization", "has a quantization", () => dequantize(zeros("int8", [2]))],
])("throws %s: %s", (code, message, call) => {
  expect(call).toThrow(expect.objectContaining({ code, message: expect.stringContaining(message) }));
});
