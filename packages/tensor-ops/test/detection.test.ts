import { expect, test } from "vitest";
import * as ops from "../src/index.ts";
import { expectCode, expectTensor, floats } from "./helpers.ts";

const scalar = (value) => floats([], [value]);

// The first two boxes have an intersection over union of 0.5, and the third lies apart.
const boxes = floats([3, 4], [0, 0, 1, 1, 0, 0, 1, 2, 5, 5, 6, 6]);
const scores = floats([3], [0.8, 0.9, 0.7]);

test.each([
  [0.6, 0, [1, 0, 2, 0], 3],
  [0.4, 0, [1, 2, 0, 0], 2],
  [0.6, 0.85, [1, 0, 0, 0], 1],
])("nonMaxSuppression below an overlap of %f and above a score of %f", (overlap, score, chosen, count) => {
  const results = ops.nonMaxSuppression(boxes, scores, 4, scalar(overlap), scalar(score));
  expect(results.map(({ data }) => [...data])).toEqual([chosen, [count]]);
});

test("softNonMaxSuppression lowers the score of an overlapping box", () => {
  const [indices, final] = ops.softNonMaxSuppression(boxes, scores, 3, scalar(1), scalar(0), scalar(0.5));
  expect([...indices.data]).toEqual([1, 2, 0]);
  expectTensor(final, [3], [0.9, 0.7, 0.8 * Math.exp(-0.25)]);
});

test("decodeDetections moves and scales anchors, and skips the background", () => {
  const encoded = floats([1, 2, 4], [0, 0, 0, 0, 10, 0, 0, 5 * Math.LN2]);
  const byClass = floats([1, 2, 3], [0.9, 0.2, 0.1, 0, 0.1, 0.8]);
  const anchors = floats([2, 4], [0, 0, 1, 1, 5, 5, 2, 2]);
  const options = { classes: 2, maxDetections: 2, scoreThreshold: 0.5, overlapThreshold: 0.5, scales: [10, 10, 5, 5] };
  const [corners, classes, best, count] = ops.decodeDetections(encoded, byClass, anchors, options);
  expectTensor(corners, [1, 2, 4], [6, 3, 8, 7, 0, 0, 0, 0]);
  expectTensor(classes, [1, 2], [1, 0]);
  expectTensor(best, [1, 2], [0.8, 0]);
  expectTensor(count, [1], [1]);
  expectCode(() => ops.decodeDetections(encoded, byClass, anchors, { ...options, scales: [1] }), "InvalidArgument");
});
