import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as ops from "../src/index.ts";

const { tensor } = ops;
const counting = (dtype, shape) => {
  const length = shape.reduce((a, b) => a * b, 1);
  return tensor(
    dtype,
    shape,
    Array.from({ length }, (_, i) => i % 120),
  );
};
const numbers = ({ data }) => Array.from(data, Number);
const scalar = (dtype, value) => tensor(dtype, [], [value]);

describe("joining and cutting", () => {
  test("stack undoes unstack along every axis", () => {
    const input = counting("int16", [2, 3, 5]);
    for (const axis of [0, 1, -1]) expect(ops.stack(ops.unstack(input, { axis }), { axis })).toEqual(input);
  });

  test("split takes a count, or sizes with one left open", () => {
    const input = counting("int32", [6]);
    expect(ops.split(input, 0, { count: 2 }).map(numbers)).toEqual([
      [0, 1, 2],
      [3, 4, 5],
    ]);
    expect(ops.split(input, 0, [1, -1, 0]).map(numbers)).toEqual([[0], [1, 2, 3, 4, 5], []]);
  });

  test("concat joins scalars into a vector", () => {
    expect(ops.concat([scalar("int32", 4), scalar("int32", 7)])).toEqual(tensor("int32", [2], [4, 7]));
  });

  test("batchToSpace undoes spaceToBatch", () => {
    const input = counting("float32", [2, 3, 5, 2]);
    const batched = ops.spaceToBatch(input, [2, 3], [1, 0, 0, 1]);
    expect(batched.shape).toEqual([12, 2, 2, 2]);
    expect(ops.batchToSpace(batched, [2, 3], [1, 0, 0, 1])).toEqual(input);
  });
});

describe("shapes", () => {
  test("reshape infers a size beside a 0", () => {
    const empty = tensor("float32", [0, 6], []);
    expect(ops.reshape(empty, [0, 2, -1]).shape).toEqual([0, 2, 3]);
    expect(ops.reshape(empty, [-1, 4]).shape).toEqual([0, 4]);
  });

  test("a scale for each channel does not outlive its axis", () => {
    const input = tensor("int8", [2], [1, 2], { scale: [1, 2], zeroPoint: [0, 0], axis: 0 });
    expect(ops.expandDims(input, 0)).toEqual(tensor("int8", [1, 2], [1, 2]));
    expect(ops.gather(input, tensor("int32", [2], [1, 0]))).toEqual(tensor("int8", [2], [2, 1]));
  });
});

test("mirrorPad agrees with a plain loop", () => {
  const axis = fc.tuple(fc.integer({ min: 2, max: 5 }), fc.nat(), fc.nat());
  const dtype = fc.constantFrom("int8", "float32", "int64");
  const property = fc.property(
    axis,
    axis,
    fc.constantFrom(1, 5, 67),
    dtype,
    fc.boolean(),
    (y, x, depth, type, symmetric) => {
      const edge = symmetric ? 0 : 1;
      const [rows, columns] = [y, x].map(([size, ...amounts]) => {
        const line = [...Array(size).keys()];
        const [before, after] = amounts.map((amount) => amount % (size - edge + 1));
        const order = [
          ...line.slice(edge, edge + before).reverse(),
          ...line,
          ...line.toReversed().slice(edge, edge + after),
        ];
        return { size, paddings: [before, after], order };
      });
      const input = counting(type, [rows.size, columns.size, depth]);
      const pixel = (row, column) => numbers(input).splice((row * columns.size + column) * depth, depth);
      const padded = ops.mirrorPad(input, [...rows.paddings, ...columns.paddings, 0, 0], { symmetric });
      expect(numbers(padded)).toEqual(
        rows.order.flatMap((row) => columns.order.flatMap((column) => pixel(row, column))),
      );
    },
  );
  fc.assert(property, { numRuns: 30 });
});

describe("filling", () => {
  test("range measures floats as float32, and int64 exactly", () => {
    const range = (dtype, ...bounds) => ops.range(...bounds.map((bound) => scalar(dtype, bound)));
    expect(range("float32", 0, 0.3, 0.1).shape).toEqual([3]);
    expect([...range("int64", 2n ** 60n + 3n, 2n ** 60n, -2).data]).toEqual([2n ** 60n + 3n, 2n ** 60n + 1n]);
  });

  test("zerosLike gives the zero point", () => {
    expect(numbers(ops.zerosLike(tensor("uint8", [2], [1, 2], { scale: 1, zeroPoint: 9 })))).toEqual([9, 9]);
  });
});

const matrix = counting("float32", [2, 3]);
const one = scalar("float32", 1);
test.each([
  ["a size of -1 to fill", () => ops.fill([-1], one), "InvalidShape"],
  ["a size of -1 to broadcast to", () => ops.broadcastTo(one, [-1]), "InvalidShape"],
  ["a tiling of over 2 GiB", () => ops.tile(matrix, [2 ** 20, 2 ** 20]), "LimitExceeded"],
  ["a billion empty parts", () => ops.split(tensor("int8", [0], []), 0, { count: 1e9 }), "LimitExceeded"],
  ["a mirror wider than its image", () => ops.mirrorPad(matrix, [2, 0, 0, 0]), "InvalidArgument"],
  ["two ellipses", () => ops.stridedSlice(matrix, [0, 0], [1, 1], { ellipsisMask: 3 }), "InvalidArgument"],
  ["a range that runs away", () => ops.range(one, scalar("float32", 0), one), "InvalidArgument"],
  ["a crop of more than there is", () => ops.batchToSpace(matrix, [2], [4, 3]), "InvalidShape"],
])("refuses %s", (_, call, code) => {
  expect(call).toThrow(expect.objectContaining({ code }));
});

test("padAxes reflects again where a margin is wider than the input", () => {
  const padded = ops.padAxes(ops.tensor("int32", [3], [1, 2, 3]), [5, 4], { mode: "reflect" });
  expect([...padded.data]).toEqual([2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]);
});
