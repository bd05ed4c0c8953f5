import { tensor } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as ops from "../src/index.ts";
import { at, expectCode, expectTensor, floats, pattern, positions } from "./helpers.ts";

const size = (max) => fc.integer({ min: 1, max });
const total = (numbers) => numbers.reduce((sum, x) => sum + x, 0);
const axis = fc.record({
  extra: fc.nat(2),
  taps: size(3),
  stride: size(2),
  dilation: size(2),
  before: fc.nat(2),
  after: fc.nat(1),
});
const spanOf = ({ taps, dilation }) => (taps - 1) * dilation + 1;
const optionsOf = (slides) => ({
  padding: slides.map(({ before, after }) => [before, after]),
  strides: slides.map(({ stride }) => stride),
});

/** Compares with the sum over a window, where `source` gives the input position that a tap of an output reads. */
function expectConvolution(operator, slides, [groups, channels, perGroup], [from, to], source, extra = {}) {
  const taps = slides.map((slide) => slide.taps);
  const outputs = groups * perGroup;
  const [input, filter] = [pattern([2, ...from, groups * channels]), pattern([outputs, ...taps, channels], 3)];
  const bias = pattern([outputs], 7);
  const expected = positions([2, ...to, outputs]).map(([batch, ...place]) => {
    const output = place.pop();
    const terms = positions([...taps, channels]).map((tap) => {
      const read = slides.map((slide, i) => source(slide, place[i], tap[i]));
      const channel = Math.floor(output / perGroup) * channels + tap.at(-1);
      return read.every(Number.isInteger)
        ? (at(input, [batch, ...read, channel]) ?? 0) * at(filter, [output, ...tap])
        : 0;
    });
    return total(terms) + bias.data[output];
  });
  const options = { ...optionsOf(slides), dilations: slides.map(({ dilation }) => dilation), ...extra };
  for (const weights of [filter, ops.prepareTensor(filter)]) {
    expectTensor(operator(input, weights, bias, options), [2, ...to, outputs], expected);
  }
}

describe.each([1, 2, 3])("over %i axes", (rank) => {
  const axes = fc.array(axis, { minLength: rank, maxLength: rank });
  const layouts = [
    [1, 3, 2],
    [2, 2, 3],
    [3, 1, 1],
    [3, 1, 2],
  ];

  test.each(layouts)("convolution of %i groups, each from %i channels to %i", (...layout) => {
    const property = fc.property(axes, (slides) => {
      const from = slides.map((s) => spanOf(s) + s.extra);
      const to = slides.map((s) => Math.floor((s.extra + s.before + s.after) / s.stride) + 1);
      const source = (s, place, tap) => place * s.stride + tap * s.dilation - s.before;
      expectConvolution(ops.convolution, slides, layout, [from, to], source);
    });
    fc.assert(property, { numRuns: 5 });
  });

  test.each(layouts)("transposeConvolution of %i groups, each from %i channels to %i", (...layout) => {
    const property = fc.property(axes, (slides) => {
      const outputPadding = slides.map((s) => s.extra % Math.max(s.stride, s.dilation));
      const to = slides.map((s, i) => 2 * s.stride + spanOf(s) - s.before - s.after + outputPadding[i]);
      const source = (s, place, tap) => (place + s.before - tap * s.dilation) / s.stride;
      expectConvolution(ops.transposeConvolution, slides, layout, [slides.map(() => 3), to], source, { outputPadding });
    });
    fc.assert(property, { numRuns: 5 });
  });

  test.each([
    ["maxPool", ops.maxPool, (values) => Math.max(...values)],
    ["averagePool", ops.averagePool, (values) => total(values) / values.length],
  ])("%s leaves the padding out", (_, operator, combine) => {
    const property = fc.property(axes, (given) => {
      const slides = given.map((s) => ({ ...s, before: s.before % s.taps, after: s.after % s.taps }));
      const window = slides.map(({ taps }) => taps);
      const input = pattern([2, ...slides.map((s) => s.taps + s.extra), 3]);
      const shape = [2, ...slides.map((s) => Math.floor((s.extra + s.before + s.after) / s.stride) + 1), 3];
      const expected = positions(shape).map(([batch, ...place]) => {
        const read = (tap) => slides.map((s, i) => place[i] * s.stride + tap[i] - s.before);
        const values = positions(window).map((tap) => at(input, [batch, ...read(tap), place[rank]]));
        return Math.max(-1, Math.min(1, combine(values.filter((value) => value !== undefined)) / 4));
      });
      const options = { window, ...optionsOf(slides), activation: "relu1" };
      expectTensor(operator(ops.multiply(input, 0.25), options), shape, expected);
    });
    fc.assert(property, { numRuns: 8 });
  });
});

test.each([
  ["convolution", ops.convolution],
  ["transposeConvolution", ops.transposeConvolution],
])("%s takes groups with a scale for each output", (_, operator) => {
  const input = tensor("int8", [1, 5, 3], [...pattern([15]).data], { scale: 1, zeroPoint: 2 });
  const scales = { axis: 0, scale: [1, 2, 1, 2, 2, 1], zeroPoint: Array(6).fill(0) };
  const filter = tensor("int8", [6, 2, 1], [...pattern([12], 4).data], scales);
  const want = operator(ops.dequantize(input), ops.dequantize(filter));
  for (const weights of [filter, ops.prepareTensor(filter)]) {
    expectTensor(ops.dequantize(operator(input, weights)), want.shape, [...want.data]);
  }
});

test("a quantized mean over three axes is rounded once", () => {
  const input = tensor("int8", [1, 2, 1, 2, 1], [0, 1, 0, 0], { scale: 1, zeroPoint: 0 });
  expect(ops.averagePool(input, { window: [2, 1, 2] })).toMatchObject({ dtype: "int8", data: Int8Array.of(0) });
});

test('a transposed convolution with "same" padding multiplies the size by the stride', () => {
  const result = ops.transposeConvolution(floats([1, 2, 1], [1, 10]), floats([1, 4, 1], [1, 2, 3, 4]), {
    strides: [2],
    padding: "same",
  });
  expectTensor(result, [1, 4, 1], [2, 13, 24, 30]);
});

const [line, taps] = [pattern([1, 3, 4]), pattern([2, 2, 4])];
test.each([
  ["no spatial axis", () => ops.convolution(pattern([1, 4]), pattern([2, 4])), "InvalidShape"],
  ["a filter of another rank", () => ops.convolution(line, pattern([2, 1, 1, 4])), "InvalidShape"],
  ["outputs that the groups cannot share", () => ops.transposeConvolution(line, pattern([3, 1, 2])), "InvalidShape"],
  [
    "output padding of a whole stride",
    () => ops.transposeConvolution(line, taps, { outputPadding: [1] }),
    "InvalidArgument",
  ],
  ["more padding than result", () => ops.transposeConvolution(line, taps, { padding: [[3, 2]] }), "InvalidShape"],
  ["a window of another rank", () => ops.maxPool(line, { window: [1, 1] }), "InvalidArgument"],
])("refuses %s", (_, run, code) => expectCode(run, code));
