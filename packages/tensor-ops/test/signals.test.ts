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

test.each([
  ["int8", 3, [2, 3], [-3, -2], [3, -3]],
  ["uint8", 128, [2, 3], [252, 253], [3, 253]],
  ["int16", 0, [2, 3], [-32768, -32767], [3, -32768]],
] as const)("averagePool2d takes %s ties away from a stored 0, in any window", (dtype, zeroPoint, a, b, expected) => {
  for (const side of [2, 200]) {
    const values = positions([side, side]).flatMap(([, x]) => [a[x % 2], b[x % 2]]);
    const image = ops.tensor(dtype, [1, side, side, 2], values, { scale: 0.1, zeroPoint });
    expect([...ops.averagePool2d(image, { window: [side, side] }).data]).toEqual(expected);
    expect([...ops.averagePool2d(image, { window: [side - 1, side] }).data]).toEqual([...expected, ...expected]);
  }
});

describe("pooling with places", () => {
  const pair = (max: number): fc.Arbitrary<[number, number]> => fc.tuple(size(max), size(max));

  test("finds the first largest value of each window", () => {
    const property = fc.property(pair(7), pair(4), pair(3), size(6), (sizes, window, strides, channels) => {
      const input = pattern([2, ...sizes, channels]);
      const outputs = sizes.map((from, i) => Math.ceil(from / strides[i]));
      const before = outputs.map((to, i) => Math.max(0, (to - 1) * strides[i] + window[i] - sizes[i]) >> 1);
      const shape = [2, ...outputs, channels];
      const windows = positions(shape).map(([batch, y, x, channel]) =>
        positions(window).map(
          ([down, across]) =>
            at(input, [batch, y * strides[0] + down - before[0], x * strides[1] + across - before[1], channel]) ??
            -Infinity,
        ),
      );
      const [largest, places] = ops.maxPoolWithPlaces2d(input, { window, strides, padding: "same" });
      expectTensor(
        largest,
        shape,
        windows.map((taps) => Math.max(...taps)),
      );
      expectTensor(
        places,
        shape,
        windows.map((taps) => taps.indexOf(Math.max(...taps)) + 0.1),
      );
    });
    fc.assert(property, { numRuns: 20 });
  });

  test("unpooling puts values back, and skips places outside the result", () => {
    const property = fc.property(pair(4), pair(3), pair(3), size(3), (sizes, window, steps, channels) => {
      const strides = steps.map((step, i) => Math.min(step, window[i]));
      const input = pattern([2, ...sizes, channels]);
      const places = floats(
        input.shape,
        [...pattern(input.shape, 5).data].map((place) => place + 3.1),
      );
      const written = new Map<string, number>();
      for (const from of positions(input.shape)) {
        const place = Math.trunc(at(places, from));
        const [y, x] = [Math.trunc(place / window[1]), place % window[1]].map(
          (tap, i) => from[i + 1] * strides[i] + tap,
        );
        written.set([from[0], y, x, from[3]].join(), at(input, from));
      }
      const shape = [2, ...sizes.map((from, i) => from * window[i]), channels];
      const expected = positions(shape).map((to) => written.get(to.join()) ?? 0);
      expectTensor(ops.maxUnpool2d(input, places, { window, strides }), shape, expected);
    });
    fc.assert(property, { numRuns: 20 });
    const row = floats([1, 1, 3, 1], [1, 2, 3]);
    const wild = floats(row.shape, [-5, Infinity, -Infinity]);
    expectTensor(ops.maxUnpool2d(row, wild, { window: [1, 2], strides: [1, 2] }), [1, 1, 6, 1], Array(6).fill(0));
    expectCode(() => ops.maxUnpool2d(row, row, { window: [1, 2], strides: [1, 3] }), "InvalidArgument");
  });
});

test("spectrogram and mfcc refuse options that mean nothing, or ask too much", () => {
  const [sound, spectra] = [pattern([16, 1]), pattern([1, 2, 9])];
  expectCode(() => ops.spectrogram(sound, { window: 1, stride: 1 }), "InvalidArgument");
  expectCode(() => ops.spectrogram(sound, { window: 4, stride: 0 }), "InvalidArgument");
  expectCode(() => ops.mfcc(spectra, 4000), "InvalidArgument");
  expectCode(() => ops.mfcc(spectra, 8000, { bands: 4, coefficients: 5 }), "InvalidArgument");
  expectCode(() => ops.mfcc(spectra, 8000, { bands: 2 ** 22 }), "LimitExceeded");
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
