import { describe, expect, test } from "vitest";
import * as ops from "../src/index.ts";
import { expectCode, expectTensor, floats, ints, pattern } from "./helpers.ts";

const table = floats([3, 2], [1, 2, 10, 20, 100, 200]);

describe("embeddingLookup", () => {
  test("picks rows, and refuses an id outside the table", () => {
    for (const id of [-1, 3]) expectCode(() => ops.embeddingLookup(ints([0, id]), table), "IndexOutOfRange");
    expectTensor(ops.embeddingLookup(ints([2, 0]), table), [2, 2], [100, 200, 1, 2]);
  });

  test("dequantizes each row by its own scale", () => {
    const quantized = ops.tensor("int8", [2, 2], [1, 2, 3, -4], { scale: [0.5, 10], zeroPoint: [0, 0], axis: 0 });
    const rows = ops.embeddingLookup(ints([1, 0]), quantized, { output: { dtype: "float32" } });
    expectTensor(rows, [2, 2], [30, -40, 0.5, 1]);
  });
});

test.each([
  ["sum", 1],
  ["mean", 7],
  ["norm", 5],
])("sparseEmbeddingLookup combines by %s, and leaves an empty group 0", (combiner, divisor) => {
  const indices = ops.tensor("int32", [2, 2], [1, 0, 1, 1]);
  const result = ops.sparseEmbeddingLookup(ints([0, 1]), indices, [2, 2], floats([2], [3, 4]), table, { combiner });
  expectTensor(result, [2, 2], [0, 0, 43 / divisor, 86 / divisor]);
});

describe("hashProjection", () => {
  const [seeds, input] = [pattern([2, 5]), ints([12345, 54321, 67890])];

  test("packs the same bits when sparse", () => {
    const bits = ops.hashProjection(seeds, input).data;
    expect(new Set(bits)).toEqual(new Set([0, 1]));
    const packed = [0, 1].map((i) => 32 * i + Number.parseInt(bits.slice(5 * i, 5 * i + 5).join(""), 2));
    expect([...ops.hashProjection(seeds, input, { sparse: true }).data]).toEqual(packed);
  });

  test("refuses more than 32 bits", () => {
    expectCode(() => ops.hashProjection(pattern([1, 33]), input), "InvalidShape");
  });
});

test.each([
  [{}, ["a b", "b c"]],
  [{ maxSkip: 1 }, ["a b", "a c", "b c"]],
  [{ shorter: true }, ["a", "a b", "b", "b c", "c"]],
])("skipGrams with %j", (options, grams) => {
  expect(ops.skipGrams(ops.tensor("string", [1], ["a  b\tc"]), options).data.toSorted()).toEqual(grams);
});
