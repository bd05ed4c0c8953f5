import { elementCount, formatShape } from "@kernlet/tensor-types";
import { type DetectionOptions, findDetections, selectBoxes } from "../host/boxes.ts";
import {
  invalidArgument,
  invalidShape,
  requireIntegers,
  requireRank,
  requireShape,
  requireType,
} from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { REALS } from "../operator/families.ts";
import { toReal } from "../quantization/real.ts";
import type { FixedOperand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

export type { DetectionOptions };

function select(
  trace: Trace,
  boxes: FixedOperand,
  scores: FixedOperand,
  limit: number[],
  settings: FixedOperand[],
): [FixedOperand, FixedOperand, FixedOperand] {
  const inputs = [boxes, scores, ...settings];
  for (const input of inputs) requireType("each input but the limit", input, "float32");
  requireRank("the scores", scores, 1);
  requireShape("the boxes", boxes, [scores.shape[0], 4]);
  requireIntegers("the limit", limit, 1, 0);
  for (const { shape } of settings) {
    if (elementCount(shape) !== 1)
      throw invalidShape(`a threshold or sigma must be one number, got ${formatShape(shape)}`);
  }
  return trace.host(selectBoxes, inputs, { limit: limit[0] }, [
    { dtype: "int32", shape: limit },
    { dtype: "float32", shape: limit },
    { dtype: "int32", shape: [] },
  ]) as [FixedOperand, FixedOperand, FixedOperand];
}

/**
 * Chooses the best boxes of `[n, 4]` that score above one threshold and overlap each other by less than another.
 * Gives their indices, padded with zeros to `limit`, and their number.
 */
export const nonMaxSuppression = defineOperator(
  "nonMaxSuppression",
  ["boxes", "scores", "limit:ints", "overlapThreshold", "scoreThreshold"],
  (trace, [boxes, scores, limit, ...settings]) => {
    const [indices, , count] = select(trace, boxes, scores, limit, settings);
    return [indices, count] as const;
  },
);

/**
 * Like {@link nonMaxSuppression}, but a smaller overlap lowers a score by a Gaussian of variance `sigma`, unless
 * that is 0. Gives the indices, their final scores and their number.
 */
export const softNonMaxSuppression = defineOperator(
  "softNonMaxSuppression",
  ["boxes", "scores", "limit:ints", "overlapThreshold", "scoreThreshold", "sigma"],
  (trace, [boxes, scores, limit, ...settings]) => select(trace, boxes, scores, limit, settings),
);

/**
 * Decodes a single-shot detector's boxes of `[1, n, 4 or more]` against anchors of `[n, 4]` (y, x, height, width) and
 * suppresses overlapping ones. Gives corners (top, left, bottom, right), classes and scores, padded with zeros, and a count.
 */
export const decodeDetections = defineOperator(
  "decodeDetections",
  ["boxes", "scores", "anchors"],
  (trace, inputs, options: DetectionOptions) => {
    const [boxes, scores, anchors] = inputs;
    const {
      classes,
      maxDetections,
      scoreThreshold,
      overlapThreshold,
      scales,
      classesPerBox = 1,
      maxPerClass,
    } = options;
    for (const input of inputs) requireType("each input", input, ...REALS);
    requireIntegers("maxDetections", [maxDetections], 1, 0);
    requireIntegers("classes, classesPerBox and maxPerClass", [classes, classesPerBox, maxPerClass ?? 1], 3, 1);
    if (!(overlapThreshold > 0 && overlapThreshold <= 1)) {
      throw invalidArgument(`overlapThreshold must be above 0 and at most 1, got ${overlapThreshold}`);
    }
    if (!Array.isArray(scales) || scales.length !== 4 || ![scoreThreshold, ...scales].every(Number.isFinite)) {
      throw invalidArgument(`expected a finite scoreThreshold and 4 scales, got ${scoreThreshold} and [${scales}]`);
    }
    requireRank("the boxes", boxes, 3);
    const [, count, width] = boxes.shape;
    requireShape("the boxes", boxes, [1, count, Math.max(width, 4)]);
    requireShape("the scores", scores, [1, count, scores.shape[2] > classes ? classes + 1 : classes]);
    requireShape("the anchors", anchors, [count, 4]);
    const slots = maxDetections * classesPerBox;
    return trace.host(
      findDetections,
      inputs.map((input) => toReal(trace, input)),
      { classes, maxDetections, scoreThreshold, overlapThreshold, scales, classesPerBox, maxPerClass },
      [[1, slots, 4], [1, slots], [1, slots], [1]].map((shape) => ({ dtype: "float32", shape })),
    ) as [corners: FixedOperand, classes: FixedOperand, scores: FixedOperand, count: FixedOperand];
  },
  {
    options: [
      "classes",
      "maxDetections",
      "scoreThreshold",
      "overlapThreshold",
      "scales",
      "classesPerBox",
      "maxPerClass",
    ],
  },
);
