// A region that is not turned can be filtered down its columns and then along one line, which is several times as quick.
import { storageElement } from "@kernlet/convert";
import { constant, defineKernel, type Kernel, type KernelBuffer, type Value } from "@kernlet/kerngen";
import { storeColor } from "./color.ts";
import { loadSettings } from "./kernel.ts";
import type { Plan } from "./plan.ts";

const LANES = 4;
/** The line and the filters' weights grow with the image's sides. */
const LONGEST_SIDE = 2 ** 14;
/** A filter starts with its number of taps, and the pixels that it reads from and up to. */
const HEAD = 3;

export function suitsUpright({ preparation: { region, image } }: Plan): boolean {
  const longest = Math.max(image.width, image.height, region.width, region.height);
  return !region.rotation && image.width >= LANES && longest <= LONGEST_SIDE;
}

/**
 * The filter for `count` samples over `length` pixels from `start`, of `size` that there are. Each sample has its first
 * pixel, or -1 if it lies outside, and then the weights. All have equally many, which spares mispredicted branches.
 */
function filterOf(size: number, start: number, length: number, count: number): Float32Array {
  const step = length / count;
  const reach = Math.max(step, 1);
  const taps = Math.min(Math.ceil(2 * reach), size);
  const firstAt = (center: number): number => Math.min(Math.max(Math.round(center - reach), 0), size - taps);
  const filter = new Float32Array(HEAD + count * (taps + 1));
  filter.set([taps, firstAt(start + 0.5 * step), firstAt(start + (count - 0.5) * step) + taps]);
  for (let i = 0, at = HEAD; i < count; i++, at += taps + 1) {
    const center = start + (i + 0.5) * step;
    const first = firstAt(center);
    filter[at] = center < 0 || center > size ? -1 : first;
    let total = 0;
    for (let tap = 0; tap < taps; tap++) {
      filter[at + 1 + tap] = Math.max(1 - Math.abs(first + tap + 0.5 - center) / reach, 0);
      total += filter[at + 1 + tap];
    }
    for (let tap = 0; tap < taps; tap++) filter[at + 1 + tap] /= total;
  }
  return filter;
}

/** The arguments of {@link uprightKernel} that follow those of the general kernel. */
export function uprightArguments({ preparation: { region, image, width, height } }: Plan): Float32Array[] {
  return [
    filterOf(image.width, region.x, region.width, width),
    filterOf(image.height, region.y, region.height, height),
    new Float32Array(4 * image.width),
  ];
}

function transposed(rows: readonly Value[]): Value[] {
  const zipped = ([a, b, c, d]: readonly Value[]): Value[] =>
    [
      [a, c],
      [b, d],
    ].flatMap(([x, y]) => [x.shuffle(y, [0, 4, 1, 5]), x.shuffle(y, [2, 6, 3, 7])]);
  return zipped(zipped(rows));
}

/** Gives what `imageKernel` does, for a plan that suits it. */
export function uprightKernel(plan: Plan): Kernel {
  const { width, height } = plan.preparation;
  return defineKernel("upright_input", (k) => {
    const [pixels, settings] = [k.input("pixels", "u8").as("i32"), loadSettings(k.input("settings", "f32"))];
    const output = k.output("output", storageElement(plan.input.dtype));
    const [columns, rows, line] = [k.input("columns", "f32"), k.input("rows", "f32"), k.output("line", "f32")];
    const { background, bars, size } = settings;
    const behind = [0, 1, 2].map((c) => background.lane(c).splat(LANES));
    const rowLength = size.lane(0).to("i32");
    const sampleOf = (filter: KernelBuffer, taps: Value, i: Value): [first: Value, weights: Value] => {
      const at = i.mul(taps.add(1)).add(HEAD);
      return [filter.load(at).to("i32"), at.add(1)];
    };
    const [columnTaps, from, to] = [0, 1, 2].map((field) => columns.load(field).to("i32"));
    const rowTaps = rows.load(0).to("i32");

    /** The line holds how far red, green and blue differ from the background, times alpha. */
    const fillLine = ([firstRow, weights]: readonly Value[]): void =>
      k.loop({ from, to, step: LANES }, (wanted) => {
        const x = wanted.min(rowLength.sub(LANES));
        const sums = behind.map(() => k.variable(constant("f32", 0, LANES)));
        k.loop(rowTaps, (tap) => {
          const words = pixels.load(firstRow.add(tap).mul(rowLength).add(x), LANES);
          const channels = [0, 8, 16, 24].map((shift) => words.shr(shift).and(255).to("f32"));
          const weight = channels[3].mul(rows.load(weights.add(tap)));
          for (const [c, sum] of sums.entries()) sum.set(channels[c].sub(behind[c]).mulAdd(weight, sum.get()));
        });
        const [red, green, blue] = sums.map((sum) => sum.get());
        for (const [i, pixel] of transposed([red, green, blue, blue]).entries()) line.store(x.add(i).mul(4), pixel);
      });
    const colorAt = ([first, weights]: readonly Value[]): Value => {
      const total = k.variable(constant("f32", 0, 4));
      k.loop(columnTaps, (tap) =>
        total.set(line.load(first.add(tap).mul(4), 4).mulAdd(columns.load(weights.add(tap)), total.get())),
      );
      return total.get().div(255).add(background).max(0).min(255);
    };

    k.loop(height, (y) => {
      const row = sampleOf(rows, rowTaps, y);
      k.if(row[0].ge(0), () => fillLine(row));
      k.loop(width, (x) => {
        const [column, color] = [sampleOf(columns, columnTaps, x), k.variable(bars)];
        k.if(row[0].or(column[0]).ge(0), () => color.set(colorAt(column)));
        storeColor(output, plan, y.mul(width).add(x), color.get(), settings);
      });
    });
  });
}
