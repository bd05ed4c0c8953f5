import type { Attributes } from "@kernlet/graph";
import type { Table } from "../format/flatbuffer.ts";
import type { Rows, Source } from "./row.ts";

function postProcess(_: Table, source: Source): Attributes {
  const read = (key: string, fallback = 0): number => Math.fround(source.customNumber(key) ?? fallback);
  return {
    classes: read("num_classes"),
    maxDetections: read("max_detections"),
    classesPerBox: read("max_classes_per_detection"),
    maxPerClass: read("use_regular_nms") ? read("detections_per_class", 100) : undefined,
    scoreThreshold: read("nms_score_threshold"),
    overlapThreshold: read("nms_iou_threshold"),
    scales: ["y", "x", "h", "w"].map((axis) => read(`${axis}_scale`)),
  };
}

/** Operators that decode and select boxes. */
export const detection: Rows = {
  NON_MAX_SUPPRESSION_V4: { operator: "nonMaxSuppression" },
  NON_MAX_SUPPRESSION_V5: { operator: "softNonMaxSuppression" },
  "custom:TFLite_Detection_PostProcess": { operator: "decodeDetections", attributes: postProcess },
};
