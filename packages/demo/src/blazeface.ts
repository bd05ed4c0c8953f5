import { createRequire } from "node:module";
import type { Outputs } from "kernlet";

/** The width and height of the model's input. */
export const INPUT_SIZE = 128;

/** The model's two grids of anchors, in the order of its outputs. */
const GRIDS = [
  { cells: 16, anchorsPerCell: 2 },
  { cells: 8, anchorsPerCell: 6 },
];
/** Four for the box, then x and y of the eyes, nose, mouth and ears. */
const VALUES_PER_ANCHOR = 16;
const LEAST_SCORE = 0.5;
/** Boxes that overlap by more than this show the same face. */
const SAME_FACE_OVERLAP = 0.3;

/** A position in a photo, in pixels. */
export interface Point {
  readonly x: number;
  readonly y: number;
}

/** A face's box, from its top left corner, and its eyes, nose, mouth and ears. */
export interface Face extends Point {
  readonly width: number;
  readonly height: number;
  readonly score: number;
  readonly landmarks: readonly Point[];
}

/** Where the model's file is installed. */
export function modelPath(): string {
  return createRequire(import.meta.url).resolve("@mediapipe/face_detection/face_detection_short_range.tflite");
}

/** The centre of each anchor, in the input's pixels. */
function anchors(): Point[] {
  return GRIDS.flatMap(({ cells, anchorsPerCell }) =>
    Array.from({ length: cells * cells * anchorsPerCell }, (_, i) => {
      const cell = Math.floor(i / anchorsPerCell);
      const stride = INPUT_SIZE / cells;
      return { x: ((cell % cells) + 0.5) * stride, y: (Math.floor(cell / cells) + 0.5) * stride };
    }),
  );
}

/** The area that two boxes share, over the area that they cover. */
function overlap(a: Face, b: Face): number {
  const width = Math.max(0, Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x));
  const height = Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y));
  return (width * height) / (a.width * a.height + b.width * b.height - width * height);
}

/** The mean of several sightings of one face, weighted by their scores, which is steadier than the best alone. */
function blend(sightings: readonly Face[]): Face {
  const total = sightings.reduce((sum, { score }) => sum + score, 0);
  const mean = (pick: (face: Face) => number): number =>
    sightings.reduce((sum, face) => sum + (pick(face) * face.score) / total, 0);
  const meanPoint = (pick: (face: Face) => Point): Point => ({
    x: mean((face) => pick(face).x),
    y: mean((face) => pick(face).y),
  });
  return {
    ...meanPoint((face) => face),
    width: mean((face) => face.width),
    height: mean((face) => face.height),
    score: sightings[0].score,
    landmarks: sightings[0].landmarks.map((_, i) => meanPoint((face) => face.landmarks[i])),
  };
}

/** The faces in the model's outputs, the surest first. `toPhoto` maps a point of the input to the photo. */
export function decodeFaces({ regressors, classificators }: Outputs, toPhoto: (point: Point) => Point): Face[] {
  const candidates = anchors().flatMap((anchor, i): Face[] => {
    const score = 1 / (1 + Math.exp(-(classificators.data[i] as number)));
    if (score < LEAST_SCORE) return [];
    const [x, y, width, height, ...marks] = (regressors.data as Float32Array).subarray(
      i * VALUES_PER_ANCHOR,
      (i + 1) * VALUES_PER_ANCHOR,
    );
    const at = (dx: number, dy: number): Point => toPhoto({ x: anchor.x + dx, y: anchor.y + dy });
    const [start, end] = [at(x - width / 2, y - height / 2), at(x + width / 2, y + height / 2)];
    const landmarks = Array.from({ length: marks.length / 2 }, (_, j) => at(marks[2 * j], marks[2 * j + 1]));
    return [{ ...start, width: end.x - start.x, height: end.y - start.y, score, landmarks }];
  });

  const groups: Face[][] = [];
  for (const candidate of candidates.sort((a, b) => b.score - a.score)) {
    const group = groups.find(([best]) => overlap(best, candidate) > SAME_FACE_OVERLAP);
    if (group) group.push(candidate);
    else groups.push([candidate]);
  }
  return groups.map(blend);
}
