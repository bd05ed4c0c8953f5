import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as ops from "../src/index.ts";
import { expectCode, expectTensor, floats, ints, pattern } from "./helpers.ts";

const { fullyConnected, matmul, prepareTensor, tensor, transpose } = ops;

/** `a` times the transpose of `b`. */
function slowProducts(a, b) {
  const [[rows, depth], [columns]] = [a.shape, b.shape];
  return Float32Array.from({ length: rows * columns }, (_, at) => {
    let sum = 0;
    for (let i = 0; i < depth; i++)
      sum += a.data[Math.floor(at / columns) * depth + i] * b.data[(at % columns) * depth + i];
    return sum;
  });
}

describe("plain numbers", () => {
  test("take the type of the tensor beside them, on either side", () => {
    expect(ops.add(floats([2], [1, 2]), 0.5)).toEqual(floats([2], [1.5, 2.5]));
    expect(ops.subtract(10, ints([1, 2]))).toEqual(ints([9, 8]));
    expect(ops.multiply(tensor("int64", [1], [3]), 2n ** 60n).data[0]).toBe(3n * 2n ** 60n);
    expect([...ops.greater(ints([1, 2]), 1).data]).toEqual([0, 1]);
    expect(ops.select(tensor("bool", [2], [1, 0]), ints([5, 6]), -1)).toEqual(ints([5, -1]));
    expect(ops.pow(2, 3)).toEqual(floats([], [8]));
  });

  test("are real numbers beside a quantized tensor", () => {
    const x = tensor("int8", [2], [13, 23], { scale: 0.5, zeroPoint: 3 });
    expect(ops.multiply(0.2, x)).toEqual({ ...x, data: Int8Array.of(5, 7) });
    expect([...ops.less(x, 5.1).data]).toEqual([1, 0]);
  });

  test("are never rounded to fit", () => {
    expectCode(() => ops.multiply(ints([1]), 0.5), "InvalidValue");
  });
});

test("a few rows against a matrix match plain loops", () => {
  const sizes = fc.tuple(...[5, 70, 70].map((max) => fc.integer({ min: 1, max })));
  fc.assert(
    fc.property(sizes, ([rows, depth, columns]) => {
      const [a, b, bias] = [pattern([rows, depth]), pattern([columns, depth], 1), pattern([columns], 2)];
      const expected = [...slowProducts(a, b)].map((sum, at) => sum + bias.data[at % columns]);
      expectTensor(fullyConnected(a, b, bias), [rows, columns], expected);
    }),
    { numRuns: 40 },
  );
});

describe("a matrix that is taken in bands", () => {
  const [queries, large] = [pattern([3, 70]), pattern([8001, 70], 1)];
  const [scores, turned] = [floats([3, 8001], slowProducts(queries, large)), transpose(large)];

  test("gives the same products along either axis of either side", () => {
    expect(matmul(queries, large, { transposeB: true })).toEqual(scores);
    expect(fullyConnected(queries, large)).toEqual(scores);
    expect(matmul(queries, turned)).toEqual(scores);
    expect(transpose(matmul(large, queries, { transposeB: true }))).toEqual(scores);
    expect(transpose(matmul(turned, queries, { transposeA: true, transposeB: true }))).toEqual(scores);
  });

  test("is named whole in an error", () => {
    expect(() => matmul(large, queries)).toThrow("[8001, 70] and [3, 70]");
  });
});

describe("a prepared tensor", () => {
  test("serves any number of calls, of any operator and shape", () => {
    const weights = pattern([37, 10]);
    const prepared = prepareTensor(weights);
    for (const rows of [1, 9, 1, 300, 9]) {
      const a = pattern([rows, 10], rows);
      expect(matmul(a, prepared, { transposeB: true }).data).toEqual(slowProducts(a, weights));
      expect(matmul(prepared, a, { transposeB: true }).data).toEqual(slowProducts(weights, a));
      expect(ops.gather(prepared, ints([rows % 37]))).toEqual(ops.gather(weights, ints([rows % 37])));
    }
    expect(ops.reshape(prepared, [370]).data).toEqual(weights.data);
  });

  test("keeps its own copy, and hands none of it out", () => {
    const given = floats([2], [1, 2]);
    const prepared = prepareTensor(given);
    given.data.fill(0);
    ops.identity(prepared).data.fill(0);
    expect(ops.add(prepared, 1)).toEqual(floats([2], [2, 3]));
  });

  test("is told apart from another of its shape, and works beside it", () => {
    const [a, b] = [1, 5].map((value) => prepareTensor(floats([1], [value])));
    expect([ops.add(a, 1), ops.add(b, 1), ops.subtract(a, b), ops.subtract(b, a)].map(({ data }) => data[0])).toEqual([
      2, 6, -4, 4,
    ]);
  });

  test("may be quantized, and outlives a failed call", () => {
    const weights = tensor("int8", [2, 2], [1, 2, 3, 4], { scale: 0.5, zeroPoint: 0 });
    const prepared = prepareTensor(weights);
    expectCode(() => ops.gather(prepared, ints([2])), "IndexOutOfRange");
    expectTensor(fullyConnected(floats([1, 2], [2, 4]), prepared), [1, 2], [5, 11]);
  });
});
