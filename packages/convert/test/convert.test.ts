import { convert } from "@kernlet/convert";
import { numericTypes, tensor, zeros } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CHUNK_LENGTH, staging } from "../src/arrays/chunks.ts";
import { cycle, firstDifference, patternsOf } from "./patterns.ts";
import { convertPattern, fromPatterns, toPatterns } from "./reference.ts";

const failure = (code, message) => expect.objectContaining({ code, message: expect.stringContaining(message) });

function expectExact(patterns, from, to) {
  const expected = patterns.map((pattern) => convertPattern(pattern, from, to));
  const actual = toPatterns(convert(fromPatterns(from, patterns), to));
  expect(firstDifference(actual, expected), `${from} to ${to}`).toBeUndefined();
}

describe("against the exact reference", () => {
  test.each(numericTypes)("random and near-tie values of %s, to every type", (from) => {
    const lists = fc.array(patternsOf(from), { minLength: 100, maxLength: 200 });
    const check = (patterns) => {
      for (const to of numericTypes) expectExact(patterns, from, to);
    };
    fc.assert(fc.property(lists, check), { numRuns: 8, endOnFailure: true });
  });

  test.each([
    ["float16", "float32"],
    ["float16", "float8_e4m3fn"],
    ["bfloat16", "float16"],
    ["int16", "bfloat16"],
  ])("every %s, to %s", (from, to) => {
    const patterns = Array.from({ length: 65536 }, (_, i) => BigInt(i));
    expectExact(patterns, from, to);
  });

  test.each([
    ["float32", "float16"],
    ["float16", "float32"],
    ["float64", "int4"],
    ["float8_e5m2", "int64"],
    ["int16", "bool"],
    ["int8", "float32"],
    ["int32", "uint32"],
  ])("%s to %s at the edges of vectors and chunks, between views at odd offsets", (from, to) => {
    const patterns = fc.sample(patternsOf(from), 61);
    const results = patterns.map((pattern) => convertPattern(pattern, from, to));
    const lengths = [0, 1, 7, 8, 9, 15, 16, 17, CHUNK_LENGTH - 1, CHUNK_LENGTH, CHUNK_LENGTH + 1, 2 * CHUNK_LENGTH + 3];
    for (const length of lengths) {
      const whole = fromPatterns(to, cycle([1n], length + 4));
      convert(fromPatterns(from, cycle(patterns, length), 1), to, { out: whole.data.subarray(3, 3 + length) });
      expect(firstDifference(toPatterns(whole), [1n, 1n, 1n, ...cycle(results, length), 1n])).toBeUndefined();
    }
  });
});

describe("the result", () => {
  test("keeps the shape and drops the quantization", () => {
    const input = tensor("int8", [2, 1], [-3, 4], { scale: 2, zeroPoint: 1 });
    expect(convert(input, "float32")).toStrictEqual(tensor("float32", [2, 1], [-3, 4]));
    expect(convert(tensor("float32", [], [2.5]), "int8")).toStrictEqual(tensor("int8", [], [2]));
  });

  test.each(numericTypes)("shares nothing with a %s input of the same type", (dtype) => {
    const input = zeros(dtype, [3]);
    const output = convert(input, dtype);
    expect(output.data.buffer).not.toBe(input.data.buffer);
    expect(output.shape).not.toBe(input.shape);
  });

  test("can come from a Buffer and go to shared memory", () => {
    const out = new Uint16Array(new SharedArrayBuffer(4));
    convert({ dtype: "uint8", shape: [2], data: Buffer.from([9, 1, 2]).subarray(1) }, "float16", { out });
    expect([...out]).toEqual([0x3c00, 0x4000]);
  });

  test("takes no more staging memory for a longer array", () => {
    convert(zeros("float64", [40 * CHUNK_LENGTH]), "int64");
    expect(staging().workspace.buffer.byteLength).toBe(256 * 1024);
  });
});

describe("out", () => {
  const input = tensor("float32", [2, 2], [1.5, -2.5, 300, Number.NaN]);

  test("is filled and returned, as an array or as a tensor", () => {
    const [array, whole] = [new Int8Array(4), zeros("int8", [2, 2])];
    expect(convert(input, "int8", { out: array }).data).toBe(array);
    expect(convert(input, "int8", { out: whole }).data).toBe(whole.data);
    expect([...array, ...whole.data]).toEqual([1, -2, 127, 0, 1, -2, 127, 0]);
  });

  test.each([
    [new Uint8Array(4), "InvalidType", "must be Int8Array, got Uint8Array"],
    [new Int8Array(5), "InvalidShape", "needs 4 values, got 5"],
    [zeros("int4", [2, 2]), "InvalidType", "out must be int8[2, 2], got int4[2, 2]"],
    [zeros("int8", [4]), "InvalidShape", "out must be int8[2, 2], got int8[4]"],
    [[0, 0, 0, 0], "InvalidType", "got Array"],
    [null, "InvalidType", "got Null"],
  ])("must fit (%#)", (out, code, message) => {
    expect(() => convert(input, "int8", { out })).toThrow(failure(code, message));
  });

  test("may lie beside the input, but not over it", () => {
    const memory = new Float32Array([0, 1, 2, 0]);
    const middle = tensor("float32", [2], memory.subarray(1, 3));
    const into = (offset) => convert(middle, "float16", { out: new Uint16Array(memory.buffer, offset, 2) });
    for (const offset of [2, 4, 10]) expect(() => into(offset)).toThrow(failure("InvalidArgument", "overlaps"));
    expect([...memory]).toEqual([0, 1, 2, 0]);
    for (const offset of [0, 12]) expect([...into(offset).data]).toEqual([0x3c00, 0x4000]);
  });
});

test.each([
  [zeros("float32", [1]), "float7", "InvalidType", "float7"],
  [zeros("float32", [1]), "__proto__", "InvalidType", "__proto__"],
  [zeros("float32", [1]), "string", "InvalidType", "string"],
  [zeros("float32", [1]), "complex64", "InvalidType", "complex64"],
  [zeros("complex64", [1]), "float32", "InvalidType", "complex64"],
  [zeros("string", [1]), "float32", "InvalidType", "string"],
  [new Float32Array(1), "float16", "InvalidType", "expected a tensor"],
  [{ dtype: "float32", shape: [2], data: new Float32Array(1) }, "float16", "InvalidShape", "needs 2 values"],
])("refuses a bad tensor or type (%#)", (input, dtype, code, message) => {
  expect(() => convert(input, dtype)).toThrow(failure(code, message));
});
