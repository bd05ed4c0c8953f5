import { sameShape } from "@kernlet/tensor-types";
import type { Segment, Segments } from "../answers/answer.ts";
import { classColor } from "../answers/colors.ts";
import { type Layers, layersOf } from "../answers/grid.ts";
import { type ImageReading, labelsFor } from "../answers/reading.ts";
import type { Preparation } from "../image/plan.ts";
import { pointIn } from "../image/region.ts";
import { rangeOf, recycled, sigmoid } from "../values.ts";
import { type Family, inImage } from "./family.ts";

/** Unlabelled grids that are coarser than this part of the input, or have more channels, are features or heat maps. */
const LEAST_FINENESS = 0.5;
const MOST_CLASSES = 256;

type Mask = Segments["mask"];

/** Each cell's class, with one more than the greatest that there can be. */
type Cells = Pick<Mask, "data" | "alpha"> & { readonly classes: number };

function bestChannels(scores: Float32Array, { channels, cellStep, channelStep }: Layers, data: Int32Array): void {
  for (let cell = 0; cell < data.length; cell++) {
    const first = cell * cellStep;
    let [best, greatest] = [0, scores[first]];
    for (let c = 1; c < channels; c++) {
      if (!(scores[first + c * channelStep] > greatest)) continue;
      best = c;
      greatest = scores[first + c * channelStep];
    }
    data[cell] = best;
  }
}

/** Whether the channels of some cells all over the grid add up to 1. */
function addUpToOne(scores: Float32Array, { width, height, channels, cellStep, channelStep }: Layers): boolean {
  for (let cell = 0; cell < width * height; cell += Math.ceil((width * height) / 97)) {
    let sum = 0;
    for (let c = 0; c < channels; c++) sum += Math.abs(scores[cell * cellStep + c * channelStep]);
    if (!(Math.abs(sum - 1) < 0.02)) return false;
  }
  return true;
}

/** Whether probabilities are mostly sure, as a mask's are and the values of a depth map or a grey picture are not. */
function isDecided(scores: Float32Array): boolean {
  let sure = 0;
  for (let i = 0; i < scores.length; i++) if (Math.abs(scores[i] - 0.5) > 0.45) sure++;
  return sure > 0.75 * scores.length;
}

function fromChannels(reading: ImageReading, layers: Layers, old: Partial<Mask>, isSure: boolean): Cells | undefined {
  const { width, height, channels, cellStep, channelStep } = layers;
  const scores = reading.outputs[0].values();
  const isLikely = width >= LEAST_FINENESS * reading.input.width && channels <= MOST_CLASSES;
  // Three channels are a picture's, unless they are probabilities.
  if (!isSure && (!isLikely || (channels === 3 && !addUpToOne(scores, layers)))) return undefined;
  const data = recycled(Int32Array, width * height, old.data);
  bestChannels(scores, layers, data);
  if (channels > 2) return { data, classes: channels };
  const [alpha, isLogits] = [recycled(Float32Array, data.length, old.alpha), !addUpToOne(scores, layers)];
  for (let cell = 0; cell < data.length; cell++) {
    const second = scores[cell * cellStep + channelStep];
    alpha[cell] = isLogits ? sigmoid(second - scores[cell * cellStep]) : second;
  }
  return { data, alpha, classes: 2 };
}

function fromOneChannel(
  reading: ImageReading,
  layers: Layers,
  old: Partial<Mask>,
  labels?: readonly string[],
): Cells | undefined {
  const { outputs, input, family, note } = reading;
  const [{ tensor, values }] = outputs;
  const scores = values();
  const [least, greatest] = rangeOf(scores);
  const isProbability = least >= 0 && greatest <= 1;
  const mayBeIds = labels
    ? labels.length > 1
    : tensor.dtype.includes("int") && !tensor.quantization && input.channels > 1;
  const data = (): Int32Array => recycled(Int32Array, scores.length, old.data);
  if (mayBeIds && least >= 0 && greatest < (labels?.length ?? MOST_CLASSES) && scores.every(Number.isInteger)) {
    const ids = data();
    ids.set(scores);
    return { data: ids, classes: labels?.length ?? Math.max(greatest + 1, 2) };
  }
  // A model of grey images gives a grey image, unless it is sure of each cell.
  const isLikely = input.channels > 1 && layers.width >= LEAST_FINENESS * input.width && layers.width <= input.width;
  const isMask = labels ? labels.length <= 2 : isProbability ? isLikely || isDecided(scores) : isLikely && least < -2;
  if (!isMask && !family) return undefined;
  if (!isProbability) note("Assumed", "the mask's values are taken for logits, and given through a sigmoid");
  const [ids, alpha] = [data(), recycled(Float32Array, scores.length, old.alpha)];
  for (let cell = 0; cell < scores.length; cell++) {
    alpha[cell] = isProbability ? scores[cell] : sigmoid(scores[cell]);
    ids[cell] = alpha[cell] >= 0.5 ? 1 : 0;
  }
  return { data: ids, alpha, classes: 2 };
}

/** How many of the cells that lie in the image each class has. */
function countCells({ data, classes }: Cells, { width, height }: Layers, { region, image }: Preparation): Float64Array {
  const counts = new Float64Array(classes);
  for (let row = 0; row < height; row++) {
    const [first, next] = [0.5, 1.5].map((column) => pointIn(region, column / width, (row + 0.5) / height));
    const [right, down] = [next.x - first.x, next.y - first.y];
    for (let column = 0; column < width; column++) {
      const x = first.x + column * right;
      const y = first.y + column * down;
      if (x >= 0 && y >= 0 && x <= image.width && y <= image.height) counts[data[row * width + column]]++;
    }
  }
  return counts;
}

function namesFor(
  reading: ImageReading,
  { classes }: Cells,
  channels: number,
  given?: readonly string[],
): readonly string[] {
  if (classes === 2 && channels === 1 && given?.length === 1) return ["background", given[0]];
  if (labelsFor(reading, classes, given)?.length === classes) return given as readonly string[];
  return classes === 2 ? ["background", "foreground"] : [];
}

function read(reading: ImageReading): Segments | undefined {
  const { outputs, shapes, input, preparation, previous, family } = reading;
  // Some models give their earlier stages' masks too, after the best.
  const layers = (family || shapes.every((shape) => sameShape(shape, shapes[0]))) && layersOf(shapes[0] ?? [], input);
  if (!layers || (previous?.kind === "image" && !family)) return undefined;
  const given = reading.labels ?? outputs[0].about.labels;
  const old = previous?.kind === "segments" ? previous.mask : {};
  const { width, height, channels } = layers;
  const cells =
    channels > 1
      ? fromChannels(reading, layers, old, family !== undefined || given?.length === channels)
      : fromOneChannel(reading, layers, old, given);
  if (!cells) return undefined;

  const [labels, counts] = [namesFor(reading, cells, channels, given), countCells(cells, layers, preparation)];
  const total = counts.reduce((sum, count) => sum + count, 0);
  const segmentOf = (count: number, index: number): Segment => {
    const isBackground = labels.length > 0 ? /^_*background_*$/i.test(labels[index]) : index === 0;
    return { index, label: labels[index], share: count / total, color: isBackground ? undefined : classColor(index) };
  };
  const segments = Array.from(counts, segmentOf)
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
  const { classes: _, ...arrays } = cells;
  return { kind: "segments", segments, mask: { width, height, ...arrays, region: preparation.region } };
}

/** A class for each cell of a grid: from ids, from a score for each class, or from one probability or logit. */
export const mask: Family = {
  name: "mask",
  wants: "a grid in the input's proportions",
  read: /* @__PURE__ */ inImage(read),
};
