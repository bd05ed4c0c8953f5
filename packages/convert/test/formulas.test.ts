import { convertValue, dequantize, dequantizeValue, quantize, quantizeValue, storageElement } from "@kernlet/convert";
import { compileKernel, constant, defineKernel } from "@kernlet/kerngen";
import { numericTypes, tensor, typeInfo, zeros } from "@kernlet/tensor-types";
import fc from "fast-check";
import { expect, test } from "vitest";
import { firstDifference, patternsOf } from "./patterns.ts";
import { convertPattern, fromPatterns, toPatterns } from "./reference.ts";

/** Runs a formula as another package's kernel would: with its own loop, and stores that do not saturate. */
function apply(input, to, lanes, formula) {
  const output = zeros(to, input.shape);
  const kernel = defineKernel("apply", (k) => {
    const source = k.input("source", storageElement(input.dtype));
    const target = k.output("target", storageElement(to));
    k.loop({ to: input.data.length, step: lanes }, (at) => target.store(at, formula(source.load(at, lanes))));
  });
  compileKernel(kernel)(input.data, output.data);
  return output;
}

const isWide = (dtype) => typeInfo(dtype).bits === 64;

test("names each type's storage", () => {
  expect(numericTypes.map(storageElement).join(" ")).toBe(
    "bool i8 i8 i16 i32 i64 u8 u8 u16 u32 u64 u8 u8 u16 u16 f32 f64",
  );
});

// WebAssembly refuses four lanes of 64 bits, so this also shows that no other pair uses such values.
test.each(numericTypes)("convertValue from %s is exact on scalars and on vectors", (from) => {
  const patterns = fc.sample(patternsOf(from), 400);
  const input = fromPatterns(from, patterns);
  for (const to of numericTypes) {
    const expected = patterns.map((pattern) => convertPattern(pattern, from, to));
    for (const lanes of isWide(from) || isWide(to) ? [1, 2] : [1, 2, 4]) {
      const actual = toPatterns(apply(input, to, lanes, (value) => convertValue(value, from, to)));
      expect(firstDifference(actual, expected), `to ${to} in ${lanes} lanes`).toBeUndefined();
    }
  }
});

test.each(numericTypes)("a value converted to %s can be converted again without being stored", (middle) => {
  for (const from of ["int32", "float32"]) {
    const patterns = fc.sample(patternsOf(from), 200);
    const between = patterns.map((pattern) => convertPattern(pattern, from, middle));
    const expected = between.map((pattern) => (pattern === "nan" ? "nan" : convertPattern(pattern, middle, "float32")));
    const twice = (value) => convertValue(convertValue(value, from, middle), middle, "float32");
    expect(toPatterns(apply(fromPatterns(from, patterns), "float32", 2, twice))).toEqual(expected);
  }
});

test.each([1, 2, 4])("the quantization formulas match the array functions in %i lanes", (lanes) => {
  const ties = Array.from({ length: 60 }, (_, i) => (i - 30) / 8);
  const reals = tensor("float32", [64], [...ties, Number.NaN, Infinity, -1e20, 1e5]);
  for (const [dtype, zeroPoint] of Object.entries({ int4: -2, uint8: 128, int16: 7, int32: 0 })) {
    const stored = quantize(reals, dtype, { scale: 0.25, zeroPoint });
    const asValues = () => [constant("f32", 0.25), constant("i32", zeroPoint)];
    for (const parameters of [() => [0.25, zeroPoint], asValues]) {
      expect(apply(reals, dtype, lanes, (x) => quantizeValue(x, dtype, ...parameters())).data).toEqual(stored.data);
      expect(apply(stored, "float32", lanes, (q) => dequantizeValue(q, ...parameters()))).toEqual(dequantize(stored));
    }
  }
});

test("refuses a value of the wrong element", () => {
  expect(() => apply(zeros("float32", [4]), "int8", 4, (value) => convertValue(value, "float16", "int8"))).toThrow(
    "a float16 value must be i32, got f32",
  );
});
