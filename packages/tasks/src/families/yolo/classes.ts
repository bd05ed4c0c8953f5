import { readClassifier } from "../classes.ts";
import { type Family, ZERO_TO_ONE } from "../family.ts";
import { ultralyticsOf } from "./ultralytics.ts";

/** Ultralytics' classifiers. */
export const yoloClasses: Family = {
  name: "yolo-classes",
  wants: "a list of scores",
  includes: (outline) => ultralyticsOf(outline)?.task === "classify",
  usual: (outline) => ({ fit: "crop", assumed: ZERO_TO_ONE, size: ultralyticsOf(outline)?.size }),
  read: (reading) => readClassifier(reading, ultralyticsOf(reading)?.names),
};
