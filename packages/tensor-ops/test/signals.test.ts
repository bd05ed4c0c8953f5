import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as ops from "../src/index.ts";
import { at, expectCode, expectTensor, floats, pattern, positions } from "./helpers.ts";

const size = (max) => fc.integer({ min: 1, max });
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

test.each([
  ["maxPool2d", ops.maxPool2d, (values) => Math.max(...values)],
  ["averagePool2d", ops.averagePool2d, mean],
  ["l2Pool2d", ops.l2Pool2d, (values) => Math.sqrt(mean(values.map((value) => value ** 2)))],
])("%s reduces the part of each window that lies in the image", (_, operator, reduce) => {
  const pair = (max) => fc.tuple(size(max), size(max));
  const property = fc.property(pair(7), pair(3), pair(2), size(6), (sizes, window, strides, channels) => {
    const input = pattern([1, ...sizes, channels]);
    const outputs = sizes.map((from, i) => Math.ceil(from / strides[i]));
    const before = outputs.map((to, i) => Math.max(0, (to - 1) * strides[i] + window[i] - sizes[i]) >> 1);
    const expected = positions([...outputs, channels]).map((to) => {
      const taps = positions(window).map((tap) => tap.map((offset, i) => to[i] * strides[i] + offset - before[i]));
      return reduce(taps.flatMap((from) => at(input, [0, ...from, to[2]]) ?? []));
    });
    expectTensor(operator(input, { window, strides, padding: "same" }), [1, ...outputs, channels], expected);
  });
  fc.assert(property, { numRuns: 20 });
});

describe("resizing", () => {
  const row = floats([1, 1, 2, 1], [0, 12]);

  test.each([
    ["resizeBilinear", {}, ops.resizeBilinear, [0, 6, 12, 12]],
    ["resizeBilinear", { alignCorners: true }, ops.resizeBilinear, [0, 4, 8, 12]],
    ["resizeBilinear", { halfPixelCenters: true }, ops.resizeBilinear, [0, 3, 9, 12]],
    ["resizeNearest", {}, ops.resizeNearest, [0, 0, 12]],
    ["resizeNearest", { alignCorners: true }, ops.resizeNearest, [0, 12, 12]],
    ["resizeNearest", { halfPixelCenters: true }, ops.resizeNearest, [0, 0, 12, 12, 12]],
  ])("%s with %j, along either axis", (_, options, operator, expected) => {
    const { length } = expected;
    expectTensor(operator(row, [1, length], options), [1, 1, length, 1], expected);
    expectTensor(operator({ ...row, shape: [1, 2, 1, 1] }, [length, 1], options), [1, length, 1, 1], expected);
  });

  test("refuses an empty size and an empty image", () => {
    expectCode(() => ops.resizeBilinear(row, [0, 2]), "InvalidArgument");
    expectCode(() => ops.resizeNearest(pattern([1, 0, 2, 1]), [2, 2]), "InvalidShape");
  });
});

describe("rfft2d", () => {
  test("agrees with the definition, on an input that is cut or padded", () => {
    const power = (max) => fc.nat(max).map((exponent) => 2 ** exponent);
    const property = fc.property(size(5), size(20), power(2), power(5), (rows, columns, height, width) => {
      const input = pattern([2, rows, columns]);
      const shape = [2, height, (width >> 1) + 1];
      const expected = positions(shape).flatMap(([batch, u, v]) =>
        [Math.cos, Math.sin].map((wave) =>
          positions([height, width]).reduce(
            (sum, [y, x]) =>
              sum + (at(input, [batch, y, x]) ?? 0) * wave(-2 * Math.PI * ((u * y) / height + (v * x) / width)),
            0,
          ),
        ),
      );
      const spectrum = ops.rfft2d(input, [height, width]);
      expect(spectrum.dtype).toBe("complex64");
      expectTensor(spectrum, shape, expected);
    });
    fc.assert(property, { numRuns: 20 });
  });

  test("refuses a length that is no power of two", () => {
    expectCode(() => ops.rfft2d(pattern([1, 6]), [1, 6]), "InvalidArgument");
  });
});
