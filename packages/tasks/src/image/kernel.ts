// This kernel cuts, turns, resizes, normalises, lays out and quantizes. Its filter is a triangle, which widens as the
// image shrinks so that every pixel counts. Only the input's form is constant, so it serves images of every size.
import { storageElement } from "@kernlet/convert";
import {
  constant,
  defineKernel,
  type Kernel,
  type KernelBuffer,
  type KernelBuilder,
  type Value,
} from "@kernlet/kerngen";
import { storeColor } from "./color.ts";
import type { Plan } from "./plan.ts";
import { pointIn } from "./region.ts";

/** The settings, four floats each. A place is an x and a y. */
const SETTINGS = ["first", "across", "down", "reach", "size", "background", "bars", "mean", "std"] as const;

type Settings<T> = Readonly<Record<(typeof SETTINGS)[number], T>>;

/** Text that is equal for two plans of one input only if their kernels are. */
export function kernelKeyOf({ shape, preparation: { layout, channelOrder } }: Plan): string {
  return `${shape} ${layout} ${channelOrder}`;
}

/** What the kernel must know of one image. @param rowLength How many pixels apart its rows lie. */
export function settingsOf({ preparation, background, bars }: Plan, rowLength: number): Float32Array<ArrayBuffer> {
  const { width, height, region, image, normalization } = preparation;
  const [first, right, below] = [
    [0.5, 0.5],
    [1.5, 0.5],
    [0.5, 1.5],
  ].map(([x, y]) => pointIn(region, x / width, y / height));
  const [across, down] = [right, below].map(({ x, y }) => [x - first.x, y - first.y]);
  const reach = [0, 1].map((axis) => Math.max(Math.hypot(across[axis], down[axis]), 1));
  const size = [image.width, image.height];
  const lists: Settings<readonly number[]> = {
    first: [first.x, first.y],
    across,
    down,
    reach,
    size,
    background,
    bars,
    ...normalization,
  };
  const floats = Float32Array.from(
    SETTINGS.flatMap((name) => [0, 1, 2, 3].map((i) => lists[name][i % lists[name].length])),
  );
  new Int32Array(floats.buffer)[4 * SETTINGS.indexOf("size") + 3] = rowLength;
  return floats;
}

/** What {@link settingsOf} has written, as vectors. */
export function loadSettings(given: KernelBuffer): Settings<Value> {
  return Object.fromEntries(SETTINGS.map((name, i) => [name, given.load(4 * i, 4)])) as Settings<Value>;
}

/** The weighted sum of what `read` gives for the pixels around a centre, along one axis. */
function filter(k: KernelBuilder, [from, to, distance, step]: readonly Value[], read: (pixel: Value) => Value): Value {
  const [sum, at] = [constant("f32", 0, 4), distance.splat(4)].map((first) => k.variable(first));
  const steps = step.splat(4);
  k.loop({ from, to }, (pixel) => {
    const weight = constant("f32", 1).sub(at.get().abs());
    sum.set(read(pixel).mulAdd(weight, sum.get()));
    at.set(at.get().add(steps));
  });
  return sum.get();
}

/** The kernel of a plan, with a task for each of the input's pixels. It takes the pixels, the settings and the result. */
export function imageKernel(plan: Plan): Kernel {
  const { width, height } = plan.preparation;
  return defineKernel("image_input", (k) => {
    const [pixels, given] = [k.input("pixels", "u8"), k.input("settings", "f32")];
    const output = k.output("output", storageElement(plan.input.dtype));
    const { first, across, down, reach, size, background, bars, mean, std } = loadSettings(given);
    const rowLength = given.as("i32").load(4 * SETTINGS.indexOf("size") + 3);
    const step = constant("f32", 1).div(reach);

    /** How far a pixel differs from the background, times its alpha. */
    const coverage = (at: Value): Value => {
      const rgba = pixels.load(at.mul(4), 4).to("f32");
      return rgba.sub(background).mul(rgba.shuffle(rgba, [3, 3, 3, 3]));
    };
    const colorAt = (center: Value): Value => {
      const [from, to] = [center.sub(reach).max(0), center.add(reach).min(size)].map((end) => end.add(0.5).floor());
      const lists = [from.to("i32"), to.to("i32"), from.add(0.5).sub(center).mul(step), step];
      const [columns, rows] = [0, 1].map((axis) => lists.map((list) => list.lane(axis)));
      const weights = filter(k, columns, () => constant("f32", 255, 4)).mul(
        filter(k, rows, () => constant("f32", 1, 4)),
      );
      const sum = filter(k, rows, (row) => {
        const start = row.mul(rowLength);
        return filter(k, columns, (column) => coverage(start.add(column)));
      });
      return sum.div(weights).add(background).max(0).min(255);
    };

    k.parallel(width * height, (at) => {
      const center = down.mulAdd(at.div(width).to("f32"), across.mulAdd(at.rem(width).to("f32"), first));
      const isInside = center.ge(0).and(center.le(size));
      const found = k.variable(bars);
      k.if(isInside.lane(0).and(isInside.lane(1)), () => found.set(colorAt(center)));
      storeColor(output, plan, at, found.get(), { mean, std });
    });
  });
}
