import type { Shape } from "@kernlet/tensor-types";
import type { Detections } from "../answers/answer.ts";
import { type Candidate, clustered, detectionOf, isVisible } from "../answers/boxes.ts";
import { type ImageReading, labelsFor, thresholdOf } from "../answers/reading.ts";
import type { Size } from "../image/pixels.ts";
import type { Box } from "../image/region.ts";
import { rangeOf } from "../values.ts";
import { type Family, inImage } from "./family.ts";

/** For each stride, the sides of its priors in pixels. */
const PRIORS = [
  [8, [10, 16, 24]],
  [16, [32, 48]],
  [32, [64, 96]],
  [64, [128, 192, 256]],
] as const;

const MOST_OVERLAP = 0.3;

function countPriors({ width, height }: Size): number {
  return PRIORS.reduce(
    (sum, [stride, sides]) => sum + Math.ceil(width / stride) * Math.ceil(height / stride) * sides.length,
    0,
  );
}

function placesIn(shapes: readonly Shape[], input: Size): [scores: number, boxes: number] | undefined {
  const [scores, boxes] = [2, 4].map((each) =>
    shapes.findIndex((shape) => `${shape}` === `1,${countPriors(input)},${each}`),
  );
  return scores < 0 || boxes < 0 ? undefined : [scores, boxes];
}

/** The box that four offsets from a prior stand for, in the exports that leave decoding out. */
function decoded([right, down, wider, taller]: Float32Array, at: number, input: Size): Box {
  let rest = at;
  for (const [stride, sides] of PRIORS) {
    const [columns, rows] = [input.width, input.height].map((side) => Math.ceil(side / stride));
    const [cell, side] = [Math.floor(rest / sides.length), sides[rest % sides.length]];
    rest -= columns * rows * sides.length;
    if (rest >= 0) continue;
    const [width, height] = [
      (side / input.width) * Math.exp(0.2 * wider),
      (side / input.height) * Math.exp(0.2 * taller),
    ];
    const x = ((cell % columns) + 0.5) / columns + (0.1 * right * side) / input.width;
    const y = (Math.floor(cell / columns) + 0.5) / rows + (0.1 * down * side) / input.height;
    return { x: x - width / 2, y: y - height / 2, width, height };
  }
  return { x: 0, y: 0, width: 0, height: 0 };
}

function read(reading: ImageReading): Detections | undefined {
  const { shapes, input, outputs, preparation, top } = reading;
  const [scores, boxes] = placesIn(shapes, input)?.map((at) => outputs[at].values()) ?? [];
  if (!scores) return undefined;
  const [least, labels, isRaw] = [thresholdOf(reading, 0.7), labelsFor(reading, 1, ["face"]), rangeOf(boxes)[0] < -1.5];
  const candidates: Candidate[] = [];
  for (let at = 0; 2 * at < scores.length; at++) {
    if (!(scores[2 * at + 1] >= least)) continue;
    const own = boxes.subarray(4 * at, 4 * at + 4);
    const box = isRaw
      ? decoded(own, at, input)
      : { x: own[0], y: own[1], width: own[2] - own[0], height: own[3] - own[1] };
    candidates.push({ at, index: 0, score: scores[2 * at + 1], ...box });
  }
  const detections = clustered(candidates, MOST_OVERLAP).map(([best]) => detectionOf(best, preparation, labels));
  return { kind: "detections", detections: detections.filter(isVisible).slice(0, top) };
}

/** The Ultra-Light-Fast-Generic-Face-Detector. */
export const ultraface: Family = {
  name: "ultraface",
  wants: "two scores and a box for each of its priors",
  includes: ({ shapes, input }) => shapes.length === 2 && placesIn(shapes, input) !== undefined,
  usual: () => ({ assumed: { mean: [127], std: [128] } }),
  read: /* @__PURE__ */ inImage(read),
};
