import type { Detections } from "../../answers/answer.ts";
import type { ImageReading } from "../../answers/reading.ts";
import { type Family, inImage } from "../family.ts";
import { headOf, stridesFor } from "./head.ts";
import { detectionsIn } from "./instances.ts";
import { Table } from "./table.ts";
import { mayDetect, ultralyticsOf, usualForYolo } from "./ultralytics.ts";

/** A box, one class and 17 keypoints. */
const POSE_LENGTH = 56;
/** A box and COCO's classes. YOLOX has one more number. */
const COCO_LENGTH = 84;

function read(reading: ImageReading): Detections | undefined {
  const head = headOf(reading);
  if (!head || !mayDetect(reading)) return undefined;
  const [, first, second] = head.shape;
  const areLinesFirst = stridesFor(reading.input, second) ? false : stridesFor(reading.input, first) || first > second;
  const table = new Table(reading, head, areLinesFirst ? 1 : 2, POSE_LENGTH);
  const unit = table.unitOf(0, reading.input);
  return detectionsIn(reading, table, {
    classes: table.fields - 4,
    threshold: 0.25,
    mostOverlap: 0.7,
    candidates: (least) => table.candidates(4, least, (line) => table.centeredBox(line, unit)),
  });
}

/** YOLOv8, 9, 11 and 12: for each cell, a box and a score for each class. */
export const yolo: Family = {
  name: "yolo",
  wants: "[1, 4 + classes, cells], for Ultralytics' tasks detect, segment and pose",
  includes(outline) {
    const [, first, second] = headOf(outline)?.shape ?? [];
    if (first === undefined) return false;
    if (ultralyticsOf(outline)) return true;
    const { input } = outline;
    // Without metadata, only the two usual lengths tell an open or a transposed table from others.
    const isUsual = (length: number): boolean => length === COCO_LENGTH || length === POSE_LENGTH;
    if (input.width < 0) return second < 0 && isUsual(first);
    return stridesFor(input, second) ? first > 4 : isUsual(second) && stridesFor(input, first) !== undefined;
  },
  usual: usualForYolo,
  read: /* @__PURE__ */ inImage(read),
};
