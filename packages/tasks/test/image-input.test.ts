import fc from "fast-check";
import { imageInput, toFloat32, toImagePoint } from "kernlet";
import { expect, test } from "vitest";
import { paint } from "./fakes.ts";

const modelOf = (input, about = {}) => ({
  inputs: [{ name: "x", dtype: "float32", ...input }],
  outputs: [],
  metadata: { inputs: [about], outputs: [] },
});
const wide = paint(8, 4, () => [255, 0, 0, 255]);
const asIs = { mean: [0], std: [1] };

/** One output pixel, as a weighted mean of every pixel of the image. */
function plainPixel(image, width, height, fit, background, x, y) {
  const ratios = [image.width / width, image.height / height];
  const [stepX, stepY] = fit === "stretch" ? ratios : Array(2).fill(Math[fit === "crop" ? "min" : "max"](...ratios));
  const center = [image.width / 2 + (x + 0.5 - width / 2) * stepX, image.height / 2 + (y + 0.5 - height / 2) * stepY];
  const margin = Math.min(center[0], center[1], image.width - center[0], image.height - center[1]);
  // On the very edge of a bar, rounding decides.
  if (Math.abs(margin) < 1e-9) return undefined;
  if (margin < 0) return [0, 0, 0];
  const tent = (distance, step) => Math.max(0, 1 - Math.abs(distance) / Math.max(step, 1));
  const sums = [0, 0, 0];
  let total = 0;
  for (let i = 0; i < image.width * image.height; i++) {
    const weight =
      tent((i % image.width) + 0.5 - center[0], stepX) * tent(Math.floor(i / image.width) + 0.5 - center[1], stepY);
    const alpha = image.data[4 * i + 3] / 255;
    for (let c = 0; c < 3; c++) sums[c] += weight * (alpha * image.data[4 * i + c] + (1 - alpha) * background[c]);
    total += weight;
  }
  return sums.map((sum) => sum / total);
}

test("the kernel agrees with a plain loop", () => {
  const side = (min, max) => fc.integer({ min, max });
  const cases = fc.record({
    image: fc
      .tuple(side(1, 30), side(1, 30))
      .chain(([width, height]) =>
        fc
          .uint8Array({ minLength: 4 * width * height, maxLength: 4 * width * height })
          .map((data) => ({ width, height, data })),
      ),
    width: side(1, 9),
    height: side(1, 9),
    channels: fc.constantFrom(1, 3),
    layout: fc.constantFrom("nhwc", "nchw"),
    fit: fc.constantFrom("stretch", "letterbox", "crop"),
    background: fc.tuple(side(0, 255), side(0, 255), side(0, 255)),
    type: fc.constantFrom(
      { dtype: "float32", error: 1e-4 },
      { dtype: "float16", error: 2e-3 },
      { dtype: "uint8", quantization: { scale: 0.02, zeroPoint: 120 }, error: 0.0101 },
      { dtype: "int8", quantization: { scale: 0.02, zeroPoint: -5 }, error: 0.0101 },
      { dtype: "int16", quantization: { scale: 0.001, zeroPoint: 0 }, error: 0.0006 },
    ),
  });
  const agrees = ({ image, width, height, channels, layout, fit, background, type: { error, ...type } }) => {
    const shape = layout === "nhwc" ? [1, height, width, channels] : [1, channels, height, width];
    const [mean, std] = [[110, 120, 130].slice(0, channels), [70, 60, 65].slice(0, channels)];
    const input = imageInput(modelOf({ shape, ...type }), image, {
      normalization: { mean, std },
      fit,
      layout,
      background,
    });
    expect(input).toMatchObject({ shape, dtype: type.dtype });
    const { data } = toFloat32(input);
    for (let at = 0; at < width * height; at++) {
      const rgb = plainPixel(image, width, height, fit, background, at % width, Math.floor(at / width));
      const color = rgb && channels === 1 ? [0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]] : (rgb ?? []);
      for (const [c, value] of color.entries()) {
        const got = data[layout === "nhwc" ? at * channels + c : c * width * height + at];
        expect(Math.abs(got - (value - mean[c]) / std[c])).toBeLessThan(error);
      }
    }
  };
  fc.assert(fc.property(cases, agrees), { numRuns: 200 });
});

test("fine stripes shrink to an even grey, and one model takes images of any size", () => {
  const model = modelOf({ shape: [1, 8, 8, 1] });
  for (const size of [400, 333]) {
    const { data } = imageInput(
      model,
      paint(size, size, (x) => (x % 2 ? [255, 255, 255, 255] : [0, 0, 0, 255])),
    );
    for (const value of data) expect(value).toBeCloseTo(0.5, 1);
  }
});

test.each([
  [{ dtype: "uint8", quantization: { scale: 1 / 128, zeroPoint: 128 } }, {}, 0],
  [{ dtype: "int8", quantization: { scale: 0.0186, zeroPoint: -14 } }, {}, -128],
  [{ dtype: "uint8" }, { normalization: { mean: [127.5], std: [127.5] } }, 0],
  [{ dtype: "int32" }, {}, 0],
  [{ dtype: "uint8", quantization: { scale: 1 / 127, zeroPoint: 128 } }, { normalization: asIs }, 0],
  [{ dtype: "int8", quantization: { scale: 1 / 127, zeroPoint: 0 } }, { normalization: asIs }, -128],
  [{ dtype: "int8", quantization: { scale: 1, zeroPoint: -128 } }, { normalization: { mean: [0], std: [255] } }, -128],
  [
    { dtype: "uint8", quantization: { scale: 1 / 128, zeroPoint: 128 } },
    { normalization: { mean: [127.5], std: [127.5] } },
    0,
    "metadata",
  ],
])("every byte of an image of the right size reaches %j", (type, about, offset, source = "assumed") => {
  const input = imageInput(
    modelOf({ shape: [1, 16, 16, 3], ...type }, about),
    paint(16, 16, (x, y) => [16 * y + x, 0, 0, 255]),
  );
  expect([...input.data].filter((_, i) => i % 3 === 0)).toEqual(Array.from({ length: 256 }, (_, i) => i + offset));
  expect(input.preparation.normalizationFrom).toBe(source);
  expect(input.preparation.clipped).toBe(0);
  expect(input.preparation).not.toHaveProperty("warning");
});

test("an int8 input gets the metadata's normalisation where its quantization suits that", () => {
  const normalization = { mean: [123.7, 116.3, 103.5], std: [58.4, 57.1, 57.4] };
  const type = { dtype: "int8", quantization: { scale: 0.0187, zeroPoint: -14 } };
  const input = imageInput(
    modelOf({ shape: [1, 1, 1, 3], ...type }, { normalization }),
    paint(1, 1, () => [255, 0, 255, 255]),
  );
  expect([...input.data]).toEqual([106, -123, 127]);
  expect(input.preparation.normalizationFrom).toBe("metadata");
});

const centred = { dtype: "uint8", quantization: { scale: 1 / 128, zeroPoint: 128 } };

test.each([
  [centred, asIs, 0.996, "99% of the range from black to white is clipped: the input holds values from -1 to 0.992"],
  [centred, { mean: [128], std: [128, 128, -64] }, 0.498, expect.stringMatching(/^49% /)],
  [centred, { mean: [127.5], std: [127.5] }, 0.002, undefined],
  [{ dtype: "int8" }, asIs, 0.5, expect.stringMatching(/^50% .* -128 to 127$/)],
  [{ dtype: "uint8" }, { mean: [0], std: [255] }, 0, expect.stringMatching(/^only 2 of 256 levels .* steps of 1$/)],
  [{ dtype: "float32" }, asIs, 0, undefined],
])("says what %j loses with %j", (type, normalization, clipped, warning) => {
  const { preparation } = imageInput(modelOf({ shape: [1, 2, 2, 3], ...type }), wide, { normalization });
  expect(preparation.clipped).toBeCloseTo(clipped, 3);
  expect(preparation.warning).toEqual(warning);
});

test.each([
  [[1, 3, 5, 6], {}, [1, 3, 5, 6], { layout: "nchw", width: 6, height: 5 }],
  [[1, 28, 27], {}, [1, 28, 27], { channels: 1, width: 27 }],
  [[5, 6, 3], {}, [5, 6, 3], { channels: 3, width: 6 }],
  [[-1, -1, -1, 3], {}, [1, 4, 8, 3], { width: 8 }],
  [
    [1, -1, -1, 3],
    { size: { width: 2, height: 5 }, normalization: asIs },
    [1, 5, 2, 3],
    { normalizationFrom: "options" },
  ],
])("finds the axes of %j", (shape, options, made, preparation) => {
  expect(imageInput(modelOf({ shape }), wide, options)).toMatchObject({ shape: made, preparation });
});

test.each([
  ["stretch", { x: 8, y: 1 }],
  ["letterbox", { x: 8, y: 0 }],
  ["crop", { x: 6, y: 1 }],
])("maps a point back through %s", (fit, point) => {
  expect(toImagePoint(imageInput(modelOf({ shape: [1, 2, 2, 3] }), wide, { fit }), 1, 0.25)).toEqual(point);
});

test.each([
  ["no image", { shape: [1, 640] }, wide, {}],
  ["no image", { shape: [1, 8, 8, 5] }, wide, {}],
  ["no image", { dtype: "string" }, wide, {}],
  ["no nchw image", {}, wide, { layout: "nchw" }],
  ["such as an ImageData", {}, undefined, {}],
  ["needs 128 RGBA bytes, got 96", {}, { ...wide, data: new Uint8Array(96) }, {}],
  ["got 0 by 4", {}, { ...wide, width: 0 }, {}],
  ["fit must be", {}, wide, { fit: "cover" }],
  ["mean and std", {}, wide, { normalization: { mean: [1, 2], std: [1] } }],
  ["mean and std", {}, wide, { normalization: { mean: 1, std: 1 } }],
  ["background", {}, wide, { background: "red" }],
  ["position 1", {}, wide, { input: 1 }],
])("refuses with %j", (words, input, pixels, options) => {
  const attempt = () => imageInput(modelOf({ shape: [1, 2, 2, 3], ...input }), pixels, options);
  expect(attempt).toThrow(expect.objectContaining({ name: "KernletError", message: expect.stringContaining(words) }));
});

test("an upright region gives what the kernel for turned ones does", () => {
  const [side, place] = [fc.integer({ min: 1, max: 23 }), fc.integer({ min: -40, max: 80 }).map((n) => n / 4 + 0.0137)];
  const model = modelOf({ shape: [1, 5, 7, 3] });
  fc.assert(
    fc.property(side, side, place, place, side, side, (columns, rows, x, y, width, height) => {
      const image = paint(columns, rows, (x, y) =>
        [37 * x + 91 * y, x * y * 53, 200 - 11 * x, 255 - x * y * 29].map((v) => v & 255),
      );
      const [upright, turned] = [0, 1e-12].map(
        (rotation) =>
          imageInput(model, image, { region: { x, y, width, height, rotation }, normalization: asIs, bars: [1, 2, 3] })
            .data,
      );
      expect(Math.max(...upright.map((value, i) => Math.abs(value - turned[i])))).toBeLessThan(0.01);
    }),
    { numRuns: 200 },
  );
});
