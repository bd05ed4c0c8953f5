import type { BoxLayout } from "@kernlet/graph";
import { elementCount, sameShape } from "@kernlet/tensor-types";
import type { Detections } from "../answers/answer.ts";
import { detectionOf, isVisible } from "../answers/boxes.ts";
import { calibrate } from "../answers/calibration.ts";
import { type ImageReading, type Output, thresholdOf } from "../answers/reading.ts";
import type { Size } from "../image/pixels.ts";
import type { Box } from "../image/region.ts";
import { type Family, inImage } from "./family.ts";

/** What the `decodeDetections` operator gives. */
const DECODED_BOXES: BoxLayout = { fields: ["top", "left", "bottom", "right"], units: "fraction" };

/** In fractions of the input. */
function boxOf(numbers: Float32Array, { fields, units }: BoxLayout, input: Size): Box {
  const box = Object.fromEntries(fields.map((field, i) => [field, numbers[i]]));
  const [left, top] = [box.left ?? box.centerX - box.width / 2, box.top ?? box.centerY - box.height / 2];
  const [width, height] = [box.width ?? box.right - left, box.height ?? box.bottom - top];
  const [across, down] = units === "pixel" ? [input.width, input.height] : [1, 1];
  return { x: left / across, y: top / down, width: width / across, height: height / down };
}

function read(reading: ImageReading): Detections | undefined {
  const { outputs, preparation, top, note } = reading;
  const boxes = outputs.find(({ tensor: { shape } }) => sameShape(shape, [1, shape[1], 4]));
  if (outputs.length !== 4 || !boxes) return undefined;
  const lists = outputs.filter(({ tensor }) => sameShape(tensor.shape, boxes.tensor.shape.slice(0, 2)));
  const count = outputs.findLast(
    (output) => !lists.slice(0, 2).includes(output) && elementCount(output.tensor.shape) === 1,
  );
  if (lists.length < 2 || !count) return undefined;
  // Other detectors have the same shapes and another order of sides. Only this operator counts in floats.
  const layout =
    boxes.about.boxLayout ?? (count.tensor.dtype === "float32" || reading.family ? DECODED_BOXES : undefined);

  const valuesOf = ({ values }: Output): Float32Array => values().subarray(0, count.values()[0]);
  const classes =
    lists.find(({ about }) => about.labels) ?? lists.find((list) => valuesOf(list).every(Number.isInteger));
  const scores = lists.find((list) => list !== classes);
  if (!layout || !classes || !scores) return undefined;
  const [indices, labels] = [valuesOf(classes), reading.labels ?? classes.about.labels];
  if (!indices.every(Number.isInteger)) return undefined;

  const least = thresholdOf(reading, scores.about.scoreThreshold ?? 0.5);
  const calibrated = calibrate(valuesOf(scores), scores.about.scoreCalibration, indices);
  const detections = Array.from(calibrated, (score, i) =>
    detectionOf(
      { ...boxOf(boxes.values().subarray(4 * i), layout, preparation), index: indices[i], score },
      preparation,
      labels,
    ),
  )
    .filter((own) => own.score >= least && isVisible(own))
    .sort((a, b) => b.score - a.score);
  const unnamed = labels && detections.find(({ label }) => label === undefined);
  if (unnamed)
    note("LabelsDoNotFit", `there are ${labels.length} labels, and the model has found class ${unnamed.index}`);
  return { kind: "detections", detections: detections.slice(0, top) };
}

/** A detector that selects its own boxes. */
export const ssd: Family = {
  name: "ssd",
  wants: "boxes, classes, scores and their count, in any order",
  read: /* @__PURE__ */ inImage(read),
};
