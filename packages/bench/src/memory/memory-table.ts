import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Shape } from "@kernlet/tensor-types";
import { loadModel, type Model } from "kernlet";
import { convolutions, upsampler } from "../generated/convolutional.ts";
import { noise } from "../generated/noise.ts";
import { NODE } from "../machine.ts";
import { type Column, measureEach, type Row, type Table } from "../report.ts";
import { median } from "../statistics.ts";
import { type Stack, writeStack } from "./large-onnx.ts";
import { peakOf } from "./peak.ts";

const MIB = 2 ** 20;
const FRAMES = 21;
/** From too small for a tile of fast convolution to large enough for any. The largest comes last. */
const SIDES = [3, 6, 8, 12, 17, 24, 32, 40];

type Figure = "weights" | "memory" | "memoryAlone" | "peak" | "peakShare" | "frame" | "frameOut" | "frameKeep";
type Figures = Row<Figure>["figures"];

/** Loads a model under the default limit, and gives what `use` finds out. */
async function withModel<Result>(file: Uint8Array, use: (model: Model) => Result): Promise<Result> {
  const model = await loadModel(file);
  try {
    return use(model);
  } finally {
    model.dispose();
  }
}

/** The MiB of a model that has run these shapes. */
function memoryAfter(file: Uint8Array, shapes: readonly Shape[]): Promise<number> {
  return withModel(file, (model) => {
    for (const shape of shapes) {
      const [{ data }] = Object.values(model.runSync(noise(shape, 0)));
      if (!(data as Float32Array).every(Number.isFinite)) throw new Error("Kernlet gives values that are not finite");
    }
    return model.memoryBytes / MIB;
  });
}

async function oneSize(shape: Shape, channels: readonly number[]): Promise<Figures> {
  const file = convolutions(shape, channels);
  return { weights: file.length / MIB, memory: await memoryAfter(file, [shape]) };
}

async function manySizes(file: Uint8Array, channels: number): Promise<Figures> {
  const shapes = SIDES.map((side) => [1, side, side, channels]);
  const [memory, memoryAlone] = [await memoryAfter(file, shapes), await memoryAfter(file, shapes.slice(-1))];
  return { weights: file.length / MIB, memory, memoryAlone };
}

/** The KiB of buffers that a frame allocates. The median leaves out the first, and those in which garbage is collected. */
function allocatedBy(frame: () => void): number {
  const growths = Array.from({ length: FRAMES }, () => {
    const before = process.memoryUsage().arrayBuffers;
    frame();
    return process.memoryUsage().arrayBuffers - before;
  });
  return Math.max(0, median(growths)) / 1024;
}

function frames(shape: Shape, channels: readonly number[]): Promise<Figures> {
  const file = convolutions(shape, channels);
  return withModel(file, (model) => {
    const [x, [{ name }]] = [noise(shape, 0), model.outputs];
    const out = model.runSync(x);
    return {
      frame: allocatedBy(() => model.runSync(x)),
      frameOut: allocatedBy(() => model.runSync(x, { out })),
      frameKeep: allocatedBy(() => model.runSync(x, { keep: [name] })[name].dispose()),
      weights: file.length / MIB,
      memory: model.memoryBytes / MIB,
    };
  });
}

/** The resident memory of a process that is given a model by its path. */
async function byPath(write: (folder: string) => string): Promise<Figures> {
  const { fileBytes, peakBytes } = peakOf(write);
  return { weights: fileBytes / MIB, peak: peakBytes / MIB, peakShare: peakBytes / fileBytes };
}

function largeOnnx(form: Pick<Stack, "rows" | "isExternal">): Promise<Figures> {
  return byPath((folder) => writeStack(folder, { layers: 60, width: 2048, ...form }));
}

function largeTflite(): Promise<Figures> {
  return byPath((folder) => {
    const path = join(folder, "model.tflite");
    writeFileSync(path, convolutions([1, 4, 4, 512], Array(106).fill(512)));
    return path;
  });
}

/** Each makes its model when its turn comes, since one is too large to keep. */
const TRIALS: Readonly<Record<string, () => Promise<Figures>>> = {
  "3-64-64-3 at 1080p": () => oneSize([1, 1080, 1920, 3], [64, 64, 3]),
  "60 convolutions of 512, 566 MB": () => oneSize([1, 16, 16, 512], Array(60).fill(512)),
  "1 GB of ONNX": () => largeOnnx({ rows: 8, isExternal: false }),
  "1 GB of ONNX, open rows": () => largeOnnx({ rows: -1, isExternal: false }),
  "1 GB of external data": () => largeOnnx({ rows: 8, isExternal: true }),
  "1 GB of external data, open rows": () => largeOnnx({ rows: -1, isExternal: true }),
  "1 GB of .tflite": largeTflite,
  [`transposed, ${SIDES.length} image sizes`]: () => manySizes(upsampler(256), 256),
  [`3 by 3, ${SIDES.length} image sizes`]: () => manySizes(convolutions([1, -1, -1, 256], [256, 256]), 256),
  "3-16-3 at 256 by 256, each frame": () => frames([1, 256, 256, 3], [16, 3]),
};

/** Whether memory follows the need: for large models, over many image sizes, and from frame to frame. */
export function memoryTable(): Table<Figure> {
  const columns: Column<Figure>[] = [
    { figure: "weights", title: "file MiB" },
    { figure: "memory", title: "memory MiB" },
    { figure: "memoryAlone", title: "largest alone" },
    { figure: "peak", title: "peak MiB" },
    { figure: "peakShare", title: "peak / file" },
    { figure: "frame", title: "new KiB", isCount: true },
    { figure: "frameOut", title: "with out", isCount: true },
    { figure: "frameKeep", title: "with keep", isCount: true },
  ];
  const trials = Object.entries(TRIALS).map(([name, measure]) => ({ name, measure }));
  const rows = measureEach(trials, async ({ measure }) => ({ figures: await measure(), notes: [] }));
  return { host: NODE, threads: 1, columns, rows };
}
