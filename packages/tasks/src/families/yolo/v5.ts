import type { Detections } from "../../answers/answer.ts";
import type { ImageReading } from "../../answers/reading.ts";
import { type Family, inImage } from "../family.ts";
import { headOf, stridesFor } from "./head.ts";
import { detectionsIn } from "./instances.ts";
import { Table } from "./table.ts";
import { ultralyticsOf, usualForYolo } from "./ultralytics.ts";

const ANCHORS = 3;

function read(reading: ImageReading): Detections | undefined {
  const head = headOf(reading);
  if (!head) return undefined;
  const table = new Table(reading, head, 1);
  const unit = table.unitOf(0, reading.input);
  return detectionsIn(reading, table, {
    classes: table.fields - 5,
    threshold: 0.25,
    mostOverlap: 0.45,
    candidates: (least) => table.candidates(5, least, (line) => table.centeredBox(line, unit)),
  });
}

/** YOLOv5 and 7: for each of a cell's three anchors, a box, a score for any object, and one for each class. */
export const yoloV5: Family = {
  name: "yolo-v5",
  wants: "[1, 3 * cells, 5 + classes]",
  includes(outline) {
    const [, lines = 0, length = 0] = headOf(outline)?.shape ?? [];
    const about = ultralyticsOf(outline);
    if (lines < 0) return about !== undefined && about.task === undefined;
    return length > 5 && stridesFor(outline.input, lines / ANCHORS) !== undefined;
  },
  usual: usualForYolo,
  read: /* @__PURE__ */ inImage(read),
};
