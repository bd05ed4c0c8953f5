import { type Box, checkPixels, type Pixels } from "../image/plan.ts";
import { toFloat32 } from "../values.ts";
import { classColor, type Output, type Reading } from "./reading.ts";

/** A class that a segmenter found. */
export interface Segment {
  readonly index: number;
  readonly label?: string;
  /** Its part of the pixels that the model saw, from 0 to 1. */
  readonly share: number;
  /** As `#rrggbb`. The background has none. */
  readonly color?: string;
}

/** The classes that a segmenter found, the largest first, and where. */
export interface Segments {
  readonly kind: "segments";
  readonly segments: readonly Segment[];
  /** A class for each cell of a grid that lies over `region` of the image. */
  readonly mask: { readonly width: number; readonly height: number; readonly data: Int32Array; readonly region: Box };
}

const OPACITY = 0.55;

function bestChannels(scores: Float32Array, channels: number, hasPlanes: boolean): Int32Array {
  const cells = scores.length / channels;
  return new Int32Array(cells).map((_, cell) => {
    const [first, step] = hasPlanes ? [cell, cells] : [cell * channels, 1];
    let best = 0;
    for (let c = 1; c < channels; c++) if (scores[first + c * step] > scores[first + best * step]) best = c;
    return best;
  });
}

/** Whether probabilities are mostly sure, as a mask's are and the values of a depth map or a grey picture are not. */
function isDecided(scores: Float32Array): boolean {
  return scores.filter((score) => Math.abs(score - 0.5) > 0.45).length > 0.75 * scores.length;
}

/** Each cell's class and the classes' labels: from ids, from a score for each class, or from one probability. */
function classify(
  { tensor, about }: Output,
  hasPlanes: boolean,
  labels = about.labels,
): [Int32Array, readonly string[]] | undefined {
  const { data } = toFloat32(tensor);
  const channels = tensor.shape[hasPlanes ? 1 : 3] ?? 1;
  if (channels > 1) return labels?.length === channels ? [bestChannels(data, channels, hasPlanes), labels] : undefined;
  if (labels && labels.length > 1 && data.every((id) => labels[id] !== undefined))
    return [Int32Array.from(data), labels];
  const isMask = data.every((score) => score >= 0 && score <= 1) && (labels ? labels.length <= 2 : isDecided(data));
  return isMask ? [Int32Array.from(data, Math.round), ["background", labels?.at(-1) ?? "foreground"]] : undefined;
}

/** Reads an image model's only output, if that is a grid in the input's proportions. */
export function readSegments({ outputs, image, labels: given }: Reading): Segments | undefined {
  if (outputs.length !== 1 || !image) return undefined;
  const { shape } = outputs[0].tensor;
  const { region, image: whole, ...input } = image.preparation;
  const fits = (rows: number, columns: number): boolean =>
    columns > 1 && Math.abs((rows * input.width) / input.height - columns) <= 1;
  const hasPlanes = input.layout === "nchw" && shape.length === 4 && fits(shape[2], shape[3]);
  const [batch, height, width] = hasPlanes ? shape.toSpliced(1, 1) : shape;
  const isGrid = batch === 1 && shape.length <= 4 && fits(height, width);
  const found = isGrid && classify(outputs[0], hasPlanes, given);
  if (!found) return undefined;

  const [data, labels] = found;
  const counts = labels.map(() => 0);
  let total = 0;
  data.forEach((index, cell) => {
    const x = region.x + (((cell % width) + 0.5) / width) * region.width;
    const y = region.y + ((Math.floor(cell / width) + 0.5) / height) * region.height;
    if (x < 0 || y < 0 || x > whole.width || y > whole.height) return;
    counts[index]++;
    total++;
  });
  const segments = labels
    .map((label, index) => ({
      index,
      label,
      share: counts[index] / total,
      color: /^_*background_*$/i.test(label) ? undefined : classColor(index),
    }))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
  return { kind: "segments", segments, mask: { width, height, data, region } };
}

/** A copy of the image that a segmenter was given, with each class tinted in its colour. */
export function paintSegments(
  pixels: Pixels,
  { segments, mask }: Segments,
): Pixels & { readonly data: Uint8ClampedArray<ArrayBuffer> } {
  checkPixels(pixels);
  const { width, height } = pixels;
  const { region } = mask;
  const data = new Uint8ClampedArray(pixels.data);
  const tints: number[][] = [];
  for (const { index, color } of segments) {
    if (color) tints[index] = [...[1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16)), 255];
  }
  for (let y = 0; y < height; y++) {
    const row = Math.floor(((y + 0.5 - region.y) / region.height) * mask.height);
    for (let x = 0; x < width; x++) {
      const column = Math.floor(((x + 0.5 - region.x) / region.width) * mask.width);
      const tint = column >= 0 && column < mask.width && tints[mask.data[row * mask.width + column]];
      const at = 4 * (y * width + x);
      if (tint) for (let c = 0; c < 4; c++) data[at + c] += OPACITY * (tint[c] - data[at + c]);
    }
  }
  return { width, height, data };
}
