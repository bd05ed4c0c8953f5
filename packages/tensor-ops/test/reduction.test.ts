import * as ops from "@kernlet/tensor-ops";
import { tensor } from "@kernlet/tensor-types";
import { describe, expect, test } from "vitest";

const numbers = ({ data }) => Array.from(data, Number);
const total = (values) => values.reduce((sum, x) => sum + x, 0);

function sample(dtype, shape) {
  const values = Array.from({ length: shape.reduce((count, size) => count * size) }, (_, i) => ((i * i) % 11) - 4);
  return tensor(dtype, shape, values);
}

/** Applies a function from list to list along the middle one of three axes. */
function alongMiddle(input, change) {
  const [rows, length, columns] = input.shape;
  const values = numbers(input);
  const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
  return times(rows, (row) => {
    const lines = times(columns, (column) =>
      change(times(length, (i) => values[(row * length + i) * columns + column])),
    );
    return lines[0].map((_, i) => lines.map((line) => line[i] + 0));
  }).flat(2);
}

describe.each(["float32", "float64", "int8", "int64"])("%s against plain loops", (dtype) => {
  test.each([1, 2, 4, 5, 9])("with %i columns", (columns) => {
    const input = sample(dtype, [2, 19, columns]);
    const same = (result, change) => expect(numbers(result)).toEqual(alongMiddle(input, change));
    const round = dtype === "float32" ? Math.fround : dtype === "float64" ? Number : Math.trunc;
    same(ops.sum(input, 1), (line) => [total(line)]);
    same(ops.mean(input, 1), (line) => [round(total(line) / line.length)]);
    same(ops.reduceMin(input, 1), (line) => [Math.min(...line)]);
    same(ops.argMax(input, 1), (line) => [line.indexOf(Math.max(...line))]);
    same(ops.argMin(input, -2, { output: { dtype: "int64" } }), (line) => [line.indexOf(Math.min(...line))]);
    same(ops.cumulativeSum(input, 1), (line) => line.map((_, i) => total(line.slice(0, i + 1))));
    same(ops.cumulativeSum(input, 1, { exclusive: true, reverse: true }), (line) =>
      line.map((_, i) => total(line.slice(i + 1))),
    );
    same(ops.reduceWindow(input, tensor(dtype, [], [7]), [1, 3, 1], [1, 5, 1], [1, 2, 1]), (line) =>
      [0, 5, 10].map((i) => 7 + line[i] + line[i + 2] + line[i + 4]),
    );
  });
});

test("an empty axis gives the neutral value", () => {
  const empty = (dtype) => tensor(dtype, [0], []);
  expect(ops.product(empty("float32")).data[0]).toBe(1);
  expect(ops.mean(empty("float32")).data[0]).toBeNaN();
  expect(ops.reduceMax(empty("int8")).data[0]).toBe(-128);
  expect(ops.reduceMin(empty("int64")).data[0]).toBe(2n ** 63n - 1n);
  expect(ops.reduceAll(empty("bool")).data[0]).toBe(1);
  expect(() => ops.argMax(empty("float32"))).toThrow(/no element to choose/);
});

test("means whose sums pass 32 bits are exact", () => {
  expect(ops.mean(tensor("int32", [3], [2 ** 31 - 1, 2 ** 31 - 1, 2 ** 31 - 4])).data[0]).toBe(2 ** 31 - 2);
  const loud = tensor("int16", [70000], Array(70000).fill(32001));
  expect(ops.mean({ ...loud, quantization: { scale: 0.1, zeroPoint: -5 } }).data[0]).toBe(32001);
});

test("a window that does not fit gives an empty result, and a bad one an error", () => {
  const [input, zero] = [sample("int32", [2, 3]), tensor("int32", [], [0])];
  expect(ops.reduceWindow(input, zero, [1, 2 ** 40]).shape).toEqual([2, 0]);
  expect(numbers(ops.reduceWindow(input, zero, [1, 1], [2 ** 40, 2], [2 ** 40, 1]))).toEqual([-4, 0]);
  expect(() => ops.reduceWindow(input, zero, [1, 1], [1, 0])).toThrow(/strides must be 2 whole numbers of 1 or more/);
  expect(() => ops.reduceWindow(input, input, [1, 1])).toThrow(/initial must have one element/);
});

test.each([0, 2, 2 ** 31])("localResponseNormalize with radius %i matches a plain loop", (radius) => {
  const input = sample("float32", [3, 7, 1]);
  const expected = alongMiddle(input, (line) =>
    line.map((x, i) => x / (2 + total(line.slice(Math.max(0, i - radius), i + radius + 1).map((y) => y * y))) ** 0.75),
  );
  const result = ops.localResponseNormalize({ ...input, shape: [3, 7] }, { radius, bias: 2, beta: 0.75 });
  expect(numbers(result)).toEqual(expected.map((x) => expect.closeTo(x, 6)));
});
