import { afterEach, expect, test, vi } from "vitest";
import * as ops from "../src/index.ts";
import { expectTensor, floats, ints, pattern } from "./helpers.ts";

afterEach(() => vi.restoreAllMocks());

const watch = (operator) => vi.spyOn(operator.definition, "prepare");

test.each([
  ["matmul", ops.matmul, (seed) => [pattern([3, 5]), pattern([5, 4], seed)]],
  ["conv2d", ops.conv2d, (seed) => [pattern([1, 6, 6, 4]), pattern([8, 3, 3, 4], seed)]],
  ["conv3d", ops.conv3d, (seed) => [pattern([1, 2, 2, 2, 3]), pattern([2, 1, 1, 3, 2], seed)]],
  ["maxPool2d", ops.maxPool2d, (seed) => [pattern([1, 4, 4, 3], seed), { window: [2, 2] }]],
  ["resizeBilinear", ops.resizeBilinear, (seed) => [pattern([1, 2, 2, 3], seed), [3, 3]]],
  ["rfft2d", ops.rfft2d, (seed) => [pattern([2, 8], seed), [2, 8]]],
  ["embeddingLookup", ops.embeddingLookup, (seed) => [ints([seed]), pattern([3, 4])]],
])("%s compiles once for new data of the same shapes", (_, operator, argumentsFor) => {
  const prepare = watch(operator);
  const first = operator(...argumentsFor(1));
  const modules = vi.spyOn(WebAssembly, "Module");
  expect(operator(...argumentsFor(2))).not.toEqual(first);
  expect(operator(...argumentsFor(1))).toEqual(first);
  expect(prepare).toHaveBeenCalledTimes(1);
  expect(modules).not.toHaveBeenCalled();
});

test("options, sizes and quantization each get their own kernel", () => {
  const row = floats([1, 1, 2, 1], [0, 12]);
  expectTensor(ops.resizeBilinear(row, [1, 3]), [1, 1, 3, 1], [0, 8, 12]);
  expectTensor(ops.resizeBilinear(row, [1, 3], { alignCorners: true }), [1, 1, 3, 1], [0, 6, 12]);
  expectTensor(ops.resizeBilinear(row, [1, 1]), [1, 1, 1, 1], [0]);
  for (const scale of [2, 3]) {
    const quantized = ops.tensor("int8", [1], [5], { scale, zeroPoint: 0 });
    expectTensor(ops.dequantize(quantized), [1], [5 * scale]);
  }
});

test("an operator keeps the 32 variants that it used last", () => {
  const prepare = watch(ops.negate);
  const compiles = (length) => {
    prepare.mockClear();
    ops.negate(pattern([length]));
    return prepare.mock.calls.length > 0;
  };
  for (let length = 1; length <= 32; length++) expect(compiles(length)).toBe(true);
  expect([1, 33, 1, 3, 2].map(compiles)).toEqual([false, true, false, false, true]);
});
