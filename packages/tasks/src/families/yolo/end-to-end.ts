import type { Detections } from "../../answers/answer.ts";
import type { Candidate } from "../../answers/boxes.ts";
import type { ImageReading } from "../../answers/reading.ts";
import { type Family, inImage } from "../family.ts";
import { headOf, stridesFor } from "./head.ts";
import { detectionsIn } from "./instances.ts";
import { Table } from "./table.ts";
import { mayDetect, ultralyticsOf, usualForYolo } from "./ultralytics.ts";

/** Two corners, a score and a class. */
const FIELDS = 6;
/** Those and 17 keypoints. */
const POSE_LENGTH = 57;
/** What Ultralytics keeps by default. */
const USUAL_LINES = 300;

function read(reading: ImageReading): Detections | undefined {
  const head = headOf(reading);
  const table = head && mayDetect(reading) && new Table(reading, head, 1, POSE_LENGTH);
  if (!table || table.fields !== FIELDS) return undefined;
  const unit = table.unitOf(2, reading.input);
  const candidateAt = (_: unknown, at: number): Candidate => {
    const [x, y, right, bottom] = [0, 1, 2, 3].map(
      (field) => table.at(at, field) / (field % 2 ? unit.height : unit.width),
    );
    return {
      at,
      index: Math.round(table.at(at, 5)),
      score: table.at(at, 4),
      x,
      y,
      width: right - x,
      height: bottom - y,
    };
  };
  return detectionsIn(reading, table, {
    threshold: 0.25,
    mostOverlap: 1,
    candidates: (least) =>
      Array.from({ length: table.lines }, candidateAt).filter(({ score }) => score >= least && score > 0),
  });
}

/** YOLO26, YOLOv10, and others that were exported with their suppression: the chosen boxes. */
export const yoloEndToEnd: Family = {
  name: "yolo-end-to-end",
  wants: "[1, boxes, 6], with two corners, a score and a class for each",
  includes(outline) {
    const [head, about] = [headOf(outline), ultralyticsOf(outline)];
    const [, lines = 0, length = 0] = head?.shape ?? [];
    const isPlain = length === FIELDS || length === (head?.prototypes === undefined ? POSE_LENGTH : FIELDS + 32);
    if (!about) return lines === USUAL_LINES && isPlain;
    const isGrid = [lines, length].some((cells) => stridesFor(outline.input, cells));
    return !isGrid && length >= FIELDS && (lines > length || isPlain);
  },
  usual: usualForYolo,
  read: /* @__PURE__ */ inImage(read),
};
