import type { Answer, Grid, Segments, SoftMask } from "../answers/answer.ts";
import { classColor } from "../answers/colors.ts";
import type { OwnPixels } from "../image/pixels.ts";
import { boxAround, fractionsIn, pointIn } from "../image/region.ts";
import { type ImageSource, pixelsOf } from "../image/sources.ts";

const OPACITY = 0.55;

function copyOf(image: ImageSource): OwnPixels {
  const { width, height, data } = pixelsOf(image);
  return { width, height, data: new Uint8ClampedArray(data) };
}

function channelsOf(color: string): number[] {
  return [...[1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16)), 255];
}

function tint({ data }: OwnPixels, at: number, color: readonly number[], strength: number): void {
  for (let c = 0; c < 4; c++) data[at + c] += strength * (color[c] - data[at + c]);
}

/** Visits the pixels that a grid covers, with each one's first byte and its place in cells. */
function overGrid(
  pixels: OwnPixels,
  { width, height, region }: Grid,
  visit: (at: number, x: number, y: number) => void,
): void {
  const corners = [0, 1].flatMap((down) => [0, 1].map((right) => pointIn(region, right, down)));
  const box = boxAround(corners, pixels);
  const left = Math.floor(box.x);
  for (let y = Math.floor(box.y); y < box.y + box.height; y++) {
    const [first, next] = [0.5, 1.5].map((offset) => fractionsIn(region, { x: left + offset, y: y + 0.5 }));
    for (let x = left; x < box.x + box.width; x++) {
      const across = (first.x + (x - left) * (next.x - first.x)) * width;
      const down = (first.y + (x - left) * (next.y - first.y)) * height;
      if (across >= 0 && down >= 0 && across < width && down < height) visit(4 * (y * pixels.width + x), across, down);
    }
  }
}

function paintSoftly(pixels: OwnPixels, mask: SoftMask, color: string): void {
  const [{ width, height, alpha }, channels] = [mask, channelsOf(color)];
  const between = (row: number, x: number): number => {
    const left = Math.floor(x);
    return alpha[row * width + left] * (left + 1 - x) + alpha[row * width + Math.ceil(x)] * (x - left);
  };
  overGrid(pixels, mask, (at, across, down) => {
    const x = Math.min(Math.max(across - 0.5, 0), width - 1);
    const y = Math.min(Math.max(down - 0.5, 0), height - 1);
    const top = Math.floor(y);
    tint(pixels, at, channels, OPACITY * (between(top, x) * (top + 1 - y) + between(Math.ceil(y), x) * (y - top)));
  });
}

/** A copy of the image that a segmenter was given, with each class tinted in its colour. */
export function paintSegments(image: ImageSource, { segments, mask }: Segments): OwnPixels {
  const pixels = copyOf(image);
  const tints: number[][] = [];
  for (const { index, color } of segments) if (color) tints[index] = channelsOf(color);
  overGrid(pixels, mask, (at, across, down) => {
    const color = tints[mask.data[Math.floor(down) * mask.width + Math.floor(across)]];
    if (color) tint(pixels, at, color, OPACITY);
  });
  return pixels;
}

/** A copy of an image with an answer's masks tinted, soft ones softly. For an image-to-image model, it is the model's picture. */
export function paintAnswer(image: ImageSource, answer: Answer): OwnPixels {
  if (answer.kind === "image") return copyOf(answer.image);
  if (answer.kind === "segments" && !answer.mask.alpha) return paintSegments(image, answer);
  const pixels = copyOf(image);
  if (answer.kind === "segments") paintSoftly(pixels, answer.mask as SoftMask, classColor(1));
  if (answer.kind === "detections")
    for (const { mask, color } of answer.detections) if (mask) paintSoftly(pixels, mask, color);
  if (answer.kind === "keypoints")
    for (const { mask } of answer.subjects) if (mask) paintSoftly(pixels, mask, classColor(1));
  return pixels;
}
