import { runInNewContext } from "node:vm";
import {
  byteLength,
  bytesOf,
  channelQuantization,
  checkTensor,
  elementCount,
  integerRange,
  isDataType,
  numericTypes,
  quote,
  sameQuantization,
  tensor,
  tensorFromBytes,
  typeInfo,
  typeOf,
  zeros,
} from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

const coded = (code) => expect.objectContaining({ name: "KernletError", code });
const fixedSizeType = fc.constantFrom(...numericTypes, "complex64");
const anyShape = fc.array(fc.nat(3), { maxLength: 3 });

test("there are 17 numeric types, complex64 and string", () => {
  expect(new Set(numericTypes).size).toBe(17);
  expect([...numericTypes, "complex64", "string"].every(isDataType)).toBe(true);
  expect(["float", "toString", "__proto__", 1, undefined].some(isDataType)).toBe(false);
  expect(() => typeInfo("string")).toThrow(coded("InvalidType"));
  expect(() => integerRange("float32")).toThrow(coded("InvalidType"));
});

describe("tensor", () => {
  test.each(numericTypes.filter((dtype) => typeInfo(dtype).kind !== "float"))("takes just the range of %s", (dtype) => {
    const bits = BigInt(dtype.match(/\d+/)?.[0] ?? 1);
    const min = dtype.startsWith("int") ? -(2n ** (bits - 1n)) : 0n;
    const max = min + 2n ** bits - 1n;
    expect(integerRange(dtype)).toEqual([Number(min), Number(max)]);
    expect(Array.from(tensor(dtype, [3], [min, max, true]).data, BigInt)).toEqual([min, max, 1n]);
    for (const value of [min - 1n, max + 1n, 0.5, NaN, Infinity, "1", null]) {
      expect(() => tensor(dtype, [1], [value])).toThrow(coded("InvalidValue"));
    }
  });

  test("rounds a float once or not at all", () => {
    expect(tensor("float32", [4], [0.1, NaN, -0, 2n ** 60n]).data).toEqual(Float32Array.of(0.1, NaN, -0, 2 ** 60));
    expect(() => tensor("float32", [], [2n ** 60n + 2n ** 36n + 1n])).toThrow(coded("InvalidValue"));
    expect(() => tensor("float16", [], [1.5])).toThrow(coded("InvalidType"));
  });

  test("shares a typed array and copies a plain one", () => {
    const [floats, words] = [new Float32Array(2), ["a"]];
    expect(tensor("complex64", [], floats).data).toBe(floats);
    expect(tensor("string", [1], words).data).not.toBe(words);
    expect(tensor("string", [1], words).data).toEqual(words);
  });
});

describe("checkTensor", () => {
  const good = { dtype: "uint8", shape: [2], data: Uint8Array.of(1, 2) };

  test("takes a Buffer, clamped pixels and another realm's array without copying", () => {
    for (const data of [
      Buffer.of(1, 2),
      Uint8ClampedArray.of(0, 1, 2).subarray(1),
      runInNewContext("Uint8Array.of(1, 2)"),
    ]) {
      const checked = checkTensor({ ...good, data });
      expect([...checked.data]).toEqual([1, 2]);
      expect(checked.data.buffer).toBe(data.buffer);
    }
  });

  test.each([
    ["InvalidType", null],
    ["InvalidType", good.data],
    ["InvalidType", { ...good, dtype: "byte" }],
    ["InvalidType", { ...good, dtype: "int8" }],
    ["InvalidType", { ...good, data: [1, 2] }],
    ["InvalidType", { ...good, dtype: "string", data: ["a", 1] }],
    ["InvalidType", { ...good, dtype: "string", data: new Array(2) }],
    ["InvalidShape", { ...good, shape: [3] }],
    ["InvalidShape", { ...good, shape: [-1, -2] }],
    ["InvalidShape", { ...good, dtype: "complex64", data: new Float32Array(2) }],
  ])("gives %s for case %#", (code, value) => {
    expect(() => checkTensor(value)).toThrow(coded(code));
  });
});

describe("zeros", () => {
  test("takes the bytes that its type says", () => {
    fc.assert(
      fc.property(fixedSizeType, anyShape, (dtype, shape) => {
        const size = elementCount(shape) * Math.ceil((dtype.match(/\d+/)?.[0] ?? 1) / 8);
        expect(byteLength({ dtype, shape })).toBe(size);
        expect(bytesOf(zeros(dtype, shape))).toEqual(new Uint8Array(size));
      }),
    );
    expect(zeros("string", [2])).toStrictEqual({ dtype: "string", shape: [2], data: ["", ""] });
  });

  test("reports a size that cannot be had", () => {
    expect(() => zeros("float32", [2 ** 30, 2 ** 30])).toThrow(coded("OutOfMemory"));
    expect(() => zeros("string", [2 ** 30])).toThrow(coded("OutOfMemory"));
  });
});

describe("bytes", () => {
  test("survive a round trip at any offset, shared when aligned", () => {
    fc.assert(
      fc.property(fixedSizeType, anyShape, fc.nat(8), (dtype, shape, offset) => {
        const length = offset + byteLength({ dtype, shape });
        const bytes = Uint8Array.from({ length }, (_, i) => i * 37).subarray(offset);
        const read = checkTensor(tensorFromBytes({ dtype, shape }, bytes));
        expect(bytesOf(read)).toEqual(bytes);
        expect(read.data.buffer === bytes.buffer).toBe(offset % read.data.BYTES_PER_ELEMENT === 0);
      }),
    );
  });

  test("must match a valid shape", () => {
    for (const shape of [[2], [-1, -1]]) {
      expect(() => tensorFromBytes({ dtype: "int32", shape }, new Uint8Array(4))).toThrow(coded("InvalidShape"));
    }
    expect(() => bytesOf(zeros("string", []))).toThrow(coded("InvalidType"));
  });
});

describe("quantization", () => {
  const perTensor = { scale: 0.5, zeroPoint: -1 };
  const perChannel = { scale: [0.5, 2], zeroPoint: [-1, 3], axis: 1 };

  test("stays with a tensor and its type", () => {
    for (const quantization of [perTensor, perChannel]) {
      expect(typeOf(zeros("int8", [3, 2], quantization))).toStrictEqual({ dtype: "int8", shape: [3, 2], quantization });
    }
    expect(channelQuantization(perChannel, 1)).toEqual({ scale: 2, zeroPoint: 3 });
    expect(channelQuantization(perTensor, 1)).toEqual(perTensor);
  });

  test("is compared by value", () => {
    const all = [undefined, perTensor, { ...perTensor, zeroPoint: 0 }, perChannel, { ...perChannel, axis: 0 }];
    for (const a of all) for (const b of all) expect(sameQuantization(a, structuredClone(b))).toBe(a === b);
  });

  test.each([
    { ...perTensor, scale: 0 },
    { ...perTensor, scale: NaN },
    { ...perTensor, zeroPoint: 0.5 },
    { ...perTensor, axis: 1 },
    { ...perChannel, axis: undefined },
    { ...perChannel, axis: 0 },
    { ...perChannel, axis: -1 },
    { ...perChannel, scale: [1, -1] },
  ])("refuses %o", (quantization) => {
    expect(() => zeros("int8", [3, 2], quantization)).toThrow(coded("InvalidQuantization"));
  });
});

test("quote keeps the text but no control character", () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'a"\\\n\u001b\u009b\u2028\u202e\u2066Σ') }), (text) => {
      expect(JSON.parse(quote(text))).toBe(text);
      expect(quote(text)).not.toMatch(/[\p{Cc}\p{Cf}\p{Zl}]/u);
    }),
  );
  expect(quote("a".repeat(1000))).toBe(`"${"a".repeat(200)}..."`);
});
