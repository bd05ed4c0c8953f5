import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as ops from "../src/index.ts";
import { at, expectCode, expectTensor, floats, pattern, positions } from "./helpers.ts";

const size = (max) => fc.integer({ min: 1, max });
const sumOver = (shape, term) => positions(shape).reduce((sum, position) => sum + term(position), 0);

describe("matmul", () => {
  test("agrees with the definition, transposed or not", () => {
    const property = fc.property(size(9), size(20), size(20), fc.boolean(), fc.boolean(), (m, k, n, ...swaps) => {
      const order = (pair, side) => (swaps[side] ? pair.toReversed() : pair);
      const [a, b] = [pattern([2, ...order([m, k], 0)]), pattern(order([k, n], 1), 5)];
      const expected = positions([2, m, n]).map(([batch, row, column]) =>
        sumOver([k], ([i]) => at(a, [batch, ...order([row, i], 0)]) * at(b, order([i, column], 1))),
      );
      expectTensor(ops.matmul(a, b, { transposeA: swaps[0], transposeB: swaps[1] }), [2, m, n], expected);
    });
    fc.assert(property, { numRuns: 25 });
  });

  test("broadcasts both stacks", () => {
    const product = ops.matmul(floats([2, 1, 1, 1], [2, 3]), floats([3, 1, 1], [1, 10, 100]));
    expectTensor(product, [2, 3, 1, 1], [2, 20, 200, 3, 30, 300]);
  });

  test("multiplies what quantized tensors stand for", () => {
    const a = ops.tensor("int8", [1, 2], [3, 5], { scale: 0.5, zeroPoint: 1 });
    const b = ops.tensor("int8", [2, 1], [4, 8], { scale: 0.25, zeroPoint: 0 });
    const output = { dtype: "int8", quantization: { scale: 0.1, zeroPoint: -10 } };
    expect([...ops.matmul(a, b, { output }).data]).toEqual([40]);
  });

  test("refuses inner dimensions that differ", () => {
    expectCode(() => ops.matmul(pattern([2, 3]), pattern([2, 3])), "InvalidShape");
  });
});

test("fullyConnected adds the bias, and then activates", () => {
  const [input, weights] = [floats([1, 2], [1, 2]), floats([2, 2], [1, 1, -1, -1])];
  expectTensor(ops.fullyConnected(input, weights, floats([2], [10, 1]), { activation: "relu" }), [1, 2], [13, 0]);
});

describe.each([
  ["conv2d", ops.conv2d, 2, (taps, channel, output) => [output, ...taps, channel]],
  ["conv3d", ops.conv3d, 3, (taps, channel, output) => [...taps, channel, output]],
])("%s", (_, operator, rank, filterOrder) => {
  const axis = fc.record({ extra: fc.nat(3), taps: size(3), stride: size(2), dilation: size(2), before: fc.nat(1) });

  test("agrees with the definition", () => {
    const axes = fc.array(axis, { minLength: rank, maxLength: rank });
    const property = fc.property(axes, size(3), size(9), (slides, channels, outputs) => {
      const each = (key) => slides.map((slide) => slide[key]);
      const input = pattern([1, ...slides.map((s) => (s.taps - 1) * s.dilation + 1 + s.extra), channels]);
      const [filter, bias] = [pattern(filterOrder(each("taps"), channels, outputs), 3), pattern([outputs], 7)];
      const shape = [1, ...slides.map((s) => Math.floor((s.extra + s.before) / s.stride) + 1), outputs];
      const expected = positions(shape.slice(1)).map((to) => {
        const sum = sumOver([...each("taps"), channels], (tap) => {
          const from = slides.map((s, i) => to[i] * s.stride + tap[i] * s.dilation - s.before);
          const weight = at(filter, filterOrder(tap.slice(0, rank), tap[rank], to[rank]));
          return (at(input, [0, ...from, tap[rank]]) ?? 0) * weight;
        });
        return sum + bias.data[to[rank]];
      });
      const padding = each("before").map((before) => [before, 0]);
      const options = { padding, strides: each("stride"), dilations: each("dilation") };
      expectTensor(operator(input, filter, bias, options), shape, expected);
    });
    fc.assert(property, { numRuns: 20 });
  });

  test("refuses a filter of other channels", () => {
    const ones = Array(rank).fill(1);
    expectCode(() => operator(pattern([1, ...ones, 3]), pattern(filterOrder(ones, 2, 4))), "InvalidShape");
  });
});

test("depthwiseConv2d keeps channels apart", () => {
  const result = ops.depthwiseConv2d(floats([1, 1, 2, 2], [1, 10, 2, 20]), floats([1, 1, 2, 2], [1, 1, 1, -1]));
  expectTensor(result, [1, 1, 1, 2], [3, -10]);
});

test("a transposed convolution adds windows where they overlap", () => {
  const [pixels, taps, sums] = [
    [1, 10],
    [1, 2, 3],
    [1, 2, 13, 20, 30],
  ];
  const flat = ops.transposeConv2d(floats([1, 1, 2, 1], pixels), floats([1, 1, 3, 1], taps), { strides: [1, 2] });
  expectTensor(flat, [1, 1, 5, 1], sums);
  const deep = ops.transposeConv3d(floats([1, 2, 1, 1, 1], pixels), floats([3, 1, 1, 1, 1], taps), {
    strides: [2, 1, 1],
  });
  expectTensor(deep, [1, 5, 1, 1, 1], sums);
});
