import { expect, test } from "vitest";
import * as ops from "../src/index.ts";
import { expectCode, expectTensor, floats, ints } from "./helpers.ts";

const matrix = floats([2, 4], [0, 1, 2, 3, 4, 5, 6, 7]);
const fromEnd = { fromEnd: true };
const pairs = (...values) => ops.tensor("int32", [values.length / 2, 2], values);

test.each([
  [
    [[1], [9]],
    [1, 4],
    [4, 5, 6, 7],
  ],
  [
    [[-3], [-1], [-1]],
    [2, 2],
    [1, 2, 5, 6],
  ],
  [
    [
      [-99, 99],
      [2 ** 53, -99],
      [1, 0],
      [3, -1],
    ],
    [2, 2],
    [4, 7, 0, 3],
  ],
  [
    [[0, -1], [1, 0], undefined, [1, -2]],
    [1, 2],
    [3, 1],
  ],
  [[[3], [1], [1]], [2, 0], []],
  [[[-9], [-99], [1], [-1]], [2, 0], []],
])("sliceAxes %j", (bounds, shape, values) => expectTensor(ops.sliceAxes(matrix, ...bounds), shape, values));

test.each([
  [
    "an axis twice",
    [
      [0, 0],
      [1, 1],
      [1, -1],
    ],
  ],
  ["fewer axes than starts", [[0, 0], [1, 1], [0]]],
  ["fewer ends than starts", [[0, 0], [1]]],
  ["a step of 0", [[0], [1], [0], [0]]],
])("sliceAxes refuses %s", (_, bounds) => expectCode(() => ops.sliceAxes(matrix, ...bounds), "InvalidArgument"));

test.each(["int16", "int32", "int64"])("gather counts %s indices from the end, if asked", (dtype) => {
  const pick = (indices, options) => ops.gather(matrix, ops.tensor(dtype, [2], indices), { axis: 1, ...options });
  expectTensor(pick([-1, -4], fromEnd), [2, 2], [3, 0, 7, 4]);
  expect(() => pick([0, -5], fromEnd)).toThrow("index -5 is outside an axis of size 4");
  expectCode(() => pick([0, 4], fromEnd), "IndexOutOfRange");
  expectCode(() => pick([0, -1]), "IndexOutOfRange");
});

test("each coordinate counts from the end of its own axis", () => {
  const places = pairs(-1, -4, -2, 3);
  expectTensor(ops.gatherNd(matrix, places, fromEnd), [2], [4, 3]);
  const [values, spread] = [floats([2], [8, 9]), [0, 0, 0, 9, 8, 0, 0, 0]];
  expectTensor(ops.scatterNd(places, values, [2, 4], fromEnd), [2, 4], spread);
  expectTensor(ops.sparseToDense(places, [2, 4], values, floats([], [0]), fromEnd), [2, 4], spread);
  expectCode(() => ops.gatherNd(matrix, pairs(-3, 0), fromEnd), "IndexOutOfRange");
  expectCode(() => ops.gatherNd(matrix, places), "IndexOutOfRange");
});

test("oneHot matches a negative index only from the end", () => {
  const hot = (options) => ops.oneHot(ints([-1, -3]), 2, floats([], [1]), floats([], [0]), options);
  expectTensor(hot(fromEnd), [2, 2], [0, 1, 0, 0]);
  expectTensor(hot({}), [2, 2], [0, 0, 0, 0]);
});
