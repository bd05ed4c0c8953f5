import { convertValue, quantizeValue, storageElement } from "@kernlet/convert";
import { constant, defineKernel, type Kernel, type KernelBuffer, type Value } from "@kernlet/kerngen";
import type { NumericType } from "@kernlet/tensor-types";
import type { Plan } from "./plan.ts";

/** The shares of red, green and blue in grey, from ITU-R BT.601. */
const LUMA = [0.299, 0.587, 0.114];

/**
 * The weights with which `count` samples, spread over `length` pixels from `start`, draw on a line of `size` pixels.
 * The filter is a triangle, which widens as the image shrinks so that every pixel counts. Each sample has three spans:
 * its first pixel, and the start and end of its weights. A sample outside the line has no weights.
 */
export function filterTaps(
  size: number,
  start: number,
  length: number,
  count: number,
): [spans: Int32Array, weights: Float32Array] {
  const step = length / count;
  const reach = Math.max(step, 1);
  const spans = new Int32Array(3 * count);
  const weights: number[] = [];
  for (let i = 0; i < count; i++) {
    const center = start + (i + 0.5) * step;
    if (center < 0 || center > size) continue;
    const first = Math.max(Math.round(center - reach), 0);
    const end = Math.min(Math.round(center + reach), size);
    const own = Array.from({ length: end - first }, (_, tap) => 1 - Math.abs(first + tap + 0.5 - center) / reach);
    const total = own.reduce((sum, weight) => sum + weight);
    spans.set([first, weights.length, weights.length + own.length], 3 * i);
    for (const weight of own) weights.push(weight / total);
  }
  return [spans, Float32Array.from(weights)];
}

/**
 * Resizes, normalises, lays out and quantizes in one pass. Only the input's size and type are constants, so one kernel
 * serves images of every size. `colors` holds the background, the mean and the std, as four numbers each.
 */
export function imageKernel(dtype: NumericType, { preparation, quantization }: Plan): Kernel {
  const { width, height, channels, layout } = preparation;
  return defineKernel("image_input", (k) => {
    const pixels = k.input("pixels", "u8");
    const rowLength = k.input("image_width", "i32").load(0);
    const colors = k.input("colors", "f32");
    const [columns, rows] = ["column", "row"].map((axis) => [
      k.input(`${axis}_spans`, "i32"),
      k.input(`${axis}_weights`, "f32"),
    ]);
    const output = k.output("output", storageElement(dtype));
    const [background, mean, std] = [0, 4, 8].map((at) => colors.load(at, 4));

    const isInside = ([spans]: KernelBuffer[], sample: Value): Value => spans.load(sample.mul(3).add(2)).gt(0);
    const filter = ([spans, weights]: KernelBuffer[], sample: Value, read: (pixel: Value) => Value): Value => {
      const [first, from, to] = [0, 1, 2].map((field) => spans.load(sample.mul(3).add(field)));
      const sum = k.variable(constant("f32", 0, 4));
      k.loop({ from, to }, (tap) => sum.set(read(first.sub(from).add(tap)).mulAdd(weights.load(tap), sum.get())));
      return sum.get();
    };
    /** How far a pixel differs from the background, times its alpha. */
    const coverage = (x: Value, y: Value): Value => {
      const rgba = pixels.load(y.mul(rowLength).add(x).mul(4), 4).to("f32");
      return rgba.sub(background).mul(rgba.shuffle(rgba, [3, 3, 3, 3]));
    };

    k.parallel(height, (y) =>
      k.loop(width, (x) => {
        const sum = filter(rows, y, (row) => filter(columns, x, (column) => coverage(column, row)));
        const rgb = sum
          .div(255)
          .add(background)
          .max(0)
          .min(255)
          .mul(isInside(rows, y).and(isInside(columns, x)).to("f32"));
        const color =
          channels === 3
            ? rgb
            : LUMA.map((share, c) => rgb.lane(c).mul(share))
                .reduce((a, b) => a.add(b))
                .splat(4);
        const reals = color.sub(mean).div(std);
        const at = y.mul(width).add(x);
        for (let c = 0; c < channels; c++) {
          const real = reals.lane(c);
          output.store(
            layout === "nchw" ? at.add(c * width * height) : at.mul(channels).add(c),
            quantization
              ? quantizeValue(real, dtype, quantization.scale, quantization.zeroPoint)
              : convertValue(real, "float32", dtype),
          );
        }
      }),
    );
  });
}
