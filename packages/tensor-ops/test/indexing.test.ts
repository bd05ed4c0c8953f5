import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as ops from "../src/index.ts";

const { tensor } = ops;
const numbers = ({ data }) => Array.from(data, Number);
const vector = (dtype, values) => tensor(dtype, [values.length], values);
const upTo = (length) => [...Array(length).keys()];

describe("topK", () => {
  test("agrees with a stable sort", () => {
    const row = fc.array(fc.integer({ min: -9, max: 9 }), { minLength: 1, maxLength: 70, size: "max" });
    const property = fc.property(row, fc.nat(), fc.constantFrom("float32", "int8", "int64"), (first, seed, dtype) => {
      const rows = [first, first.toSorted((a, b) => a - b)];
      const k = seed % (first.length + 1);
      const [values, indices] = ops.topK(tensor(dtype, [2, first.length], rows.flat()), k);
      const best = rows.map((items) =>
        upTo(items.length)
          .sort((a, b) => items[b] - items[a])
          .slice(0, k),
      );
      expect(numbers(indices)).toEqual(best.flat());
      expect(numbers(values)).toEqual(best.flatMap((columns, i) => columns.map((column) => rows[i][column])));
    });
    fc.assert(property, { numRuns: 60 });
  });

  test("ranks NaN last", () => {
    const [values, indices] = ops.topK(vector("float32", [NaN, 1, NaN, 3]), 3, { indexType: "int16" });
    expect(numbers(values)).toEqual([3, 1, NaN]);
    expect(indices).toEqual(vector("int16", [3, 1, 0]));
  });
});

test.each([1, 3, 4, 9])("reduceSegments agrees with a plain loop on rows of %i", (width) => {
  const ids = [2, -1, 0, 2, 2];
  const data = upTo(ids.length * width).map((i) => ((i * 7) % 11) - 5);
  const reductions = {
    sum: [0, (a, b) => a + b],
    product: [1, Math.imul],
    max: [-(2 ** 31), Math.max],
    min: [2 ** 31 - 1, Math.min],
  };
  for (const [reduction, [start, combine]] of Object.entries(reductions)) {
    const expected = Array(3 * width).fill(start);
    for (const [i, value] of data.entries()) {
      const at = ids[Math.floor(i / width)] * width + (i % width);
      if (at >= 0) expected[at] = combine(expected[at], value);
    }
    const input = tensor("int32", [ids.length, width], data);
    expect(numbers(ops.reduceSegments(input, vector("int32", ids), 3, { reduction }))).toEqual(expected);
  }
});

test.each([0, 1, 17, 20])("updateSlice moves a block %i wide into range", (width) => {
  const input = tensor("int8", [3, 20], Array(60).fill(-1));
  const updated = ops.updateSlice(input, tensor("int8", [2, width], upTo(2 * width)), vector("int64", [-4, 2n ** 40n]));
  const row = (y) => [...Array(20 - width).fill(-1), ...upTo(width).map((x) => y * width + x)];
  expect(numbers(updated)).toEqual([...row(0), ...row(1), ...Array(20).fill(-1)]);
});

test("strings are gathered and made unique", () => {
  const words = vector("string", ["a", "b", "a", ""]);
  expect(ops.gather(words, vector("int32", [3, 1])).data).toEqual(["", "b"]);
  expect(ops.unique(words)).toEqual([vector("string", ["a", "b", ""]), vector("int32", [0, 1, 0, 2])]);
});

test("no coordinates pick the whole tensor", () => {
  expect(numbers(ops.gatherNd(vector("int32", [5, 6]), tensor("int32", [2, 0], [])))).toEqual([5, 6, 5, 6]);
});

test("nonzero counts NaN, and not -0", () => {
  expect(ops.nonzero(tensor("float32", [2, 2], [-0, NaN, 2, 0]))).toEqual(tensor("int64", [2, 2], [0, 1, 1, 0]));
});

const matrix = tensor("float32", [2, 3], upTo(6));
const one = tensor("float32", [], [1]);
test.each([
  ["strings as indices", () => ops.gather(vector("int32", [1, 2]), vector("string", ["a"])), "InvalidType"],
  ["a column past its row", () => ops.gatherNd(matrix, vector("int32", [0, 3])), "IndexOutOfRange"],
  [
    "an index that fits only once cut to 32 bits",
    () => ops.gatherNd(matrix, vector("int64", [2 ** 32])),
    "IndexOutOfRange",
  ],
  ["a negative place", () => ops.sparseToDense(vector("int32", [-1]), [4], one, one), "IndexOutOfRange"],
  ["an id past the count", () => ops.reduceSegments(matrix, vector("int32", [0, 2]), 2), "IndexOutOfRange"],
  ["a length past its sequence", () => ops.reverseSequence(matrix, vector("int32", [1, 4])), "IndexOutOfRange"],
  ["too few updates", () => ops.scatterNd(tensor("int32", [2, 1], [0, 1]), one, [4]), "InvalidShape"],
])("refuses %s", (_, call, code) => {
  expect(call).toThrow(expect.objectContaining({ code }));
});
