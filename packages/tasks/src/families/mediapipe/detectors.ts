// BlazeFace, BlazePalm and BlazePose: a logit for each anchor, and a box and some points in pixels from its centre.
import type { Normalization } from "@kernlet/graph";
import type { Detection, Detections, Keypoint } from "../../answers/answer.ts";
import { type Candidate, clustered, detectionOf, isVisible } from "../../answers/boxes.ts";
import { type ImageReading, labelsFor, type Outline, thresholdOf } from "../../answers/reading.ts";
import type { Size } from "../../image/pixels.ts";
import { type Point, partOf, pointIn, type Region } from "../../image/region.ts";
import { sigmoid } from "../../values.ts";
import { type Family, inImage, MINUS_ONE_TO_ONE, ZERO_TO_ONE } from "../family.ts";
import { bodyRegion, rotationOf, squareAround } from "./regions.ts";

/** Grids of anchors, each as its stride and its anchors in a cell. */
type Grids = readonly (readonly [stride: number, each: number])[];

/** The published layouts. The number of anchors tells which a model has. */
const LAYOUTS: readonly Grids[] = [
  [
    [8, 2],
    [16, 6],
  ],
  [[4, 1]],
  [
    [16, 2],
    [32, 6],
  ],
  [
    [8, 2],
    [16, 2],
    [32, 6],
  ],
];

const MOST_OVERLAP = 0.3;

interface Kind {
  readonly label: string;
  readonly points: readonly string[];
  assumed(input?: Size): Normalization;
  /** What the landmark model is to see, from the detection's own region and points. */
  regionOf(found: Region, points: readonly Point[]): Region;
}

function cellsOf({ width, height }: Size, stride: number): [columns: number, rows: number] {
  return [Math.ceil(width / stride), Math.ceil(height / stride)];
}

function structureOf(
  { shapes, input }: Outline,
  { points }: Kind,
): { grids: Grids; boxes: number; scores: number } | undefined {
  const [boxes, scores] = [4 + 2 * points.length, 1].map((each) =>
    shapes.findIndex((shape) => shape.length === 3 && shape[2] === each),
  );
  if (!input || boxes < 0 || scores < 0 || shapes[boxes][1] !== shapes[scores][1]) return undefined;
  const count = (grids: Grids): number =>
    grids.reduce((sum, [stride, each]) => cellsOf(input, stride).reduce((a, b) => a * b, each) + sum, 0);
  const grids = LAYOUTS.find((own) => count(own) === shapes[boxes][1]);
  return grids && { grids, boxes, scores };
}

/** An anchor's centre, in fractions of the input. */
function anchorAt(at: number, [[stride, each], ...rest]: Grids, input: Size): Point {
  const [[columns, rows], cell] = [cellsOf(input, stride), Math.floor(at / each)];
  if (cell >= columns * rows) return anchorAt(at - columns * rows * each, rest, input);
  return { x: ((cell % columns) + 0.5) / columns, y: (Math.floor(cell / columns) + 0.5) / rows };
}

function read(reading: ImageReading, kind: Kind): Detections | undefined {
  const { input, outputs, preparation, top } = reading;
  const structure = structureOf(reading, kind);
  if (!structure) return undefined;
  const [boxes, logits] = [structure.boxes, structure.scores].map((at) => outputs[at].values());
  const [least, labels, each] = [
    thresholdOf(reading, 0.5),
    labelsFor(reading, 1, [kind.label]),
    boxes.length / logits.length,
  ];
  /** The left, top, right and bottom, and then each point's x and y. */
  const numbersAt = (at: number): number[] => {
    const { x, y } = anchorAt(at, structure.grids, input);
    const own = Array.from(
      boxes.subarray(at * each, (at + 1) * each),
      (pixels, i) => pixels / (i % 2 ? input.height : input.width),
    );
    const corners = [-0.5, 0.5].flatMap((side) => [own[0] + side * own[2], own[1] + side * own[3]]);
    return [...corners, ...own.slice(4)].map((offset, i) => offset + (i % 2 ? y : x));
  };
  const candidateOf = ([x, y, right, bottom]: readonly number[], at: number): Candidate => {
    return { at, index: 0, score: sigmoid(logits[at]), x, y, width: right - x, height: bottom - y };
  };
  const candidates: Candidate[] = [];
  for (let at = 0; at < logits.length; at++)
    if (sigmoid(logits[at]) >= least) candidates.push(candidateOf(numbersAt(at), at));

  // Overlapping boxes are averaged by their scores, which keeps a video's from jumping between anchors.
  const detections = clustered(candidates, MOST_OVERLAP).map((cluster): Detection => {
    const total = cluster.reduce((sum, { score }) => sum + score, 0);
    const lists = cluster.map(({ at, score }) => numbersAt(at).map((own) => (own * score) / total));
    const mean = lists.reduce((sums, list) => sums.map((sum, i) => sum + list[i]));
    const keypoints = kind.points.map(
      (name, i): Keypoint => ({ ...pointIn(preparation.region, mean[4 + 2 * i], mean[5 + 2 * i]), name }),
    );
    const region = kind.regionOf(partOf(preparation.region, mean[0], mean[1], mean[2], mean[3]), keypoints);
    return { ...detectionOf(candidateOf(mean, cluster[0].at), preparation, labels), keypoints, region };
  });
  return { kind: "detections", detections: detections.filter(isVisible).slice(0, top) };
}

function familyOf(name: Family["name"], kind: Kind): Family {
  return {
    name,
    wants: `[1, anchors, ${4 + 2 * kind.points.length}] and [1, anchors, 1], with MediaPipe's anchors`,
    includes: (outline) => outline.shapes.length === 2 && structureOf(outline, kind) !== undefined,
    usual: ({ input }) => ({ fit: "letterbox", assumed: kind.assumed(input) }),
    read: inImage((reading) => read(reading, kind)),
  };
}

export const faceDetector: Family = /* @__PURE__ */ familyOf("face-detector", {
  label: "face",
  points: ["right eye", "left eye", "nose", "mouth", "right ear", "left ear"],
  assumed: () => MINUS_ONE_TO_ONE,
  regionOf: (found, [right, left]) => squareAround({ ...found, rotation: rotationOf(right, left) }, 1.5),
});

export const palmDetector: Family = /* @__PURE__ */ familyOf("palm-detector", {
  label: "palm",
  points: ["wrist", "index mcp", "middle mcp", "ring mcp", "pinky mcp", "thumb cmc", "thumb mcp"],
  // The models of other sizes are older.
  assumed: (input) => (input?.width === 192 ? ZERO_TO_ONE : MINUS_ONE_TO_ONE),
  regionOf: (found, [wrist, , middle]) =>
    squareAround({ ...found, rotation: rotationOf(wrist, middle, true) }, 2.6, 0.5),
});

/** Its box is the face's. */
export const poseDetector: Family = /* @__PURE__ */ familyOf("pose-detector", {
  label: "person",
  points: ["hips", "above the head", "shoulders", "above the upper body"],
  assumed: () => MINUS_ONE_TO_ONE,
  regionOf: (_, [hips, rim]) => bodyRegion(hips, rim),
});
