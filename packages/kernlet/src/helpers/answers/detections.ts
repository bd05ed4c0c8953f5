import type { BoxLayout } from "@kernlet/graph";
import { elementCount, sameShape } from "@kernlet/tensor-types";
import { type ImageInput, toImagePoint } from "../image/image-input.ts";
import type { Box } from "../image/plan.ts";
import { type ScoredClass, toFloat32 } from "../values.ts";
import { calibrate } from "./calibration.ts";
import { classColor, type Output, type Reading } from "./reading.ts";

/** A thing that a detector found. */
export interface Detection extends ScoredClass {
  /** In the image's pixels, cut to its edges. */
  readonly box: Box;
  /** Its class's colour, as `#rrggbb`. */
  readonly color: string;
}

/** What a detector found, the surest first. */
export interface Detections {
  readonly kind: "detections";
  readonly detections: readonly Detection[];
}

/** What the `decodeDetections` operator gives. */
const DECODED_BOXES: BoxLayout = { fields: ["top", "left", "bottom", "right"], units: "fraction" };

function boxOf(numbers: Float32Array, { fields, units }: BoxLayout, input: ImageInput): Box {
  const { width, height, image } = input.preparation;
  const box = Object.fromEntries(fields.map((field, i) => [field, numbers[i]]));
  const left = box.left ?? box.centerX - box.width / 2;
  const top = box.top ?? box.centerY - box.height / 2;
  const corner = (x: number, y: number): number[] => {
    const point = units === "pixel" ? toImagePoint(input, x / width, y / height) : toImagePoint(input, x, y);
    return [Math.min(Math.max(point.x, 0), image.width), Math.min(Math.max(point.y, 0), image.height)];
  };
  const [x, y] = corner(left, top);
  const [right, bottom] = corner(box.right ?? left + box.width, box.bottom ?? top + box.height);
  return { x, y, width: right - x, height: bottom - y };
}

/** Reads the four outputs of a detector that selects its own boxes: boxes, classes, scores and their count, in any order. */
export function readDetections({ outputs, image, labels, top, threshold }: Reading): Detections | undefined {
  const boxes = outputs.find(({ tensor: { shape } }) => sameShape(shape, [1, shape[1], 4]));
  if (outputs.length !== 4 || !boxes || !image) return undefined;
  const lists = outputs.filter(({ tensor }) => sameShape(tensor.shape, boxes.tensor.shape.slice(0, 2)));
  const count = outputs.findLast(
    (output) => !lists.slice(0, 2).includes(output) && elementCount(output.tensor.shape) === 1,
  );
  if (lists.length < 2 || !count) return undefined;
  // Other detectors have the same shapes and another order of sides. Only this operator counts in floats.
  const layout = boxes.about.boxLayout ?? (count.tensor.dtype === "float32" ? DECODED_BOXES : undefined);

  const valuesOf = ({ tensor }: Output): Float32Array =>
    toFloat32(tensor).data.subarray(0, toFloat32(count.tensor).data[0]);
  const classes =
    lists.find(({ about }) => about.labels) ?? lists.find((list) => valuesOf(list).every(Number.isInteger));
  const scores = lists.find((list) => list !== classes);
  if (!layout || !classes || !scores) return undefined;
  const [indices, corners] = [valuesOf(classes), toFloat32(boxes.tensor).data];
  if (!indices.every(Number.isInteger)) return undefined;

  const least = threshold ?? scores.about.scoreThreshold ?? 0.5;
  const calibrated = calibrate(valuesOf(scores), scores.about.scoreCalibration, indices);
  const detections = Array.from(calibrated, (score, i) => ({
    index: indices[i],
    label: (labels ?? classes.about.labels)?.[indices[i]],
    score,
    box: boxOf(corners.subarray(4 * i), layout, image),
    color: classColor(indices[i]),
  }))
    .filter(({ score, box }) => score >= least && box.width > 0 && box.height > 0)
    .sort((a, b) => b.score - a.score);
  return { kind: "detections", detections: detections.slice(0, top) };
}
