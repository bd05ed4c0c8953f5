// From the lines of a YOLO table to detections, with their masks and keypoints.
import type { Detection, Detections, Keypoint, SoftMask } from "../../answers/answer.ts";
import { type Candidate, clustered, detectionOf, isVisible } from "../../answers/boxes.ts";
import { type ImageReading, labelsFor, thresholdOf } from "../../answers/reading.ts";
import { partOf, pointIn } from "../../image/region.ts";
import { sigmoid } from "../../values.ts";
import { COCO_POINTS, SKELETONS } from "../skeletons.ts";
import { COCO_CLASSES } from "./coco.ts";
import type { Table } from "./table.ts";
import { ultralyticsOf } from "./ultralytics.ts";

/** As in Ultralytics' own predictions. */
const MOST_DETECTIONS = 300;

/** The cells of the prototypes that a box covers, weighed by its coefficients. */
function maskOf(
  table: Table,
  { at, x, y, width, height }: Candidate,
  { preparation }: ImageReading,
): SoftMask | undefined {
  if (!table.prototypes) return undefined;
  const { values, channels, cellStep, channelStep, ...grid } = table.prototypes;
  const span = (from: number, length: number, cells: number): number[] => {
    const first = Math.min(Math.max(Math.round(from * cells), 0), cells - 1);
    return [first, Math.min(Math.max(Math.round((from + length) * cells), first + 1), cells)];
  };
  const [[left, right], [top, bottom]] = [span(x, width, grid.width), span(y, height, grid.height)];
  const weights = Float32Array.from({ length: channels }, (_, c) => table.at(at, table.fields + c));
  const alpha = new Float32Array((right - left) * (bottom - top));
  for (let row = top, next = 0; row < bottom; row++) {
    for (let cell = row * grid.width + left; cell < row * grid.width + right; cell++) {
      let sum = 0;
      for (let c = 0; c < channels; c++) sum += weights[c] * values[cell * cellStep + c * channelStep];
      alpha[next++] = sigmoid(sum);
    }
  }
  const region = partOf(
    preparation.region,
    left / grid.width,
    top / grid.height,
    right / grid.width,
    bottom / grid.height,
  );
  return { width: right - left, height: bottom - top, alpha, region };
}

function keypointReader(
  table: Table,
  { input, preparation }: ImageReading,
): ((line: number) => Keypoint[]) | undefined {
  if (!table.keypoints) return undefined;
  const [[count, each], unit] = [table.keypoints, table.unitOf(table.fields, input)];
  return (line) =>
    Array.from({ length: count }, (_, i): Keypoint => {
      const [x, y, score] = [0, 1, 2].map((field) => table.at(line, table.fields + i * each + field));
      const name = count === COCO_POINTS.length && { name: COCO_POINTS[i] };
      return { ...pointIn(preparation.region, x / unit.width, y / unit.height), ...(each > 2 && { score }), ...name };
    });
}

function namesOf(reading: ImageReading, { keypoints }: Table, classes?: number): readonly string[] | undefined {
  const own = ultralyticsOf(reading)?.names ?? (keypoints && ["person"]);
  if (classes !== COCO_CLASSES.length || own || reading.labels) {
    const count = classes ?? own?.length;
    return count === undefined ? reading.labels : labelsFor(reading, count, own);
  }
  reading.note("Assumed", "the file names no classes, and has 80, so they are taken for COCO's", "labels");
  return COCO_CLASSES;
}

/** How one family's lines become detections. */
export interface Selection {
  /** How many classes there are, if the table shows that. */
  readonly classes?: number;
  readonly threshold: number;
  /** A box that overlaps a better one of its class by more than this is dropped. */
  readonly mostOverlap: number;
  candidates(least: number): Candidate[];
}

export function detectionsIn(reading: ImageReading, table: Table, selection: Selection): Detections | undefined {
  const { preparation, top = MOST_DETECTIONS } = reading;
  if ((selection.classes ?? 1) < 1) return undefined;
  const [labels, keypointsOf] = [namesOf(reading, table, selection.classes), keypointReader(table, reading)];
  const detections = clustered(selection.candidates(thresholdOf(reading, selection.threshold)), selection.mostOverlap)
    .map(([best]) => [best, detectionOf(best, preparation, labels)] as const)
    .filter(([, own]) => isVisible(own))
    .slice(0, top)
    .map(([best, own]): Detection => {
      const mask = maskOf(table, best, reading);
      return { ...own, ...(keypointsOf && { keypoints: keypointsOf(best.at) }), ...(mask && { mask }) };
    });
  const skeleton = table.keypoints?.[0] === COCO_POINTS.length && { skeleton: SKELETONS.coco };
  return { kind: "detections", detections, ...skeleton };
}
