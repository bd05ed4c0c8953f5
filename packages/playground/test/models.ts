import { buildModel } from "../../tflite/test/build-model.ts";

/** A model of one operator from `x` to `y`. */
export function single(operator, shape = [3], [x, y] = ["x", "y"]) {
  const tensors = [x, y].map((name) => ({ name, shape }));
  return {
    subgraphs: [{ tensors, operators: [{ name: operator, inputs: [0], outputs: [1] }], inputs: [0], outputs: [1] }],
  };
}

/** A constant whose first values are given, and whose others are `rest`. */
export function constant(shape: number[], first: ArrayLike<number>, rest = 0) {
  const data = new Float32Array(shape.reduce((a, b) => a * b)).fill(rest);
  data.set(first);
  return { shape, data };
}

/** A model that gives the same outputs for any image. */
export function giving(inputShape: number[], ...outputs: ReturnType<typeof constant>[]) {
  const tensors = [{ name: "photo", shape: inputShape }, ...outputs.map((output, i) => ({ name: `y${i}`, ...output }))];
  return buildModel({ subgraphs: [{ tensors, operators: [], inputs: [0], outputs: outputs.map((_, i) => i + 1) }] });
}

/** Finds class 7 in the top right corner with a score of 0.75, and class 1 everywhere with 0.25. */
export const detector = () =>
  giving(
    [1, 4, 4, 3],
    constant([1, 2, 4], [0, 0.95, 0.5, 1, 0, 0, 1, 1]),
    constant([1, 2], [7, 1]),
    constant([1, 2], [0.75, 0.25]),
    constant([1], [2]),
  );

/** Its 21 points run from the bottom left of its input to the top right. */
export function handLandmarks(score: number) {
  const points = Array.from({ length: 21 }, (_, i) => [6 + i, 26 - i, 0]).flat();
  return giving([1, 32, 32, 3], constant([1, 63], points), constant([1, 1], [score]), constant([1, 1], [1]));
}

/** Its first anchor of 56 has an upright palm. */
export const palmDetector = () =>
  giving([1, 32, 32, 3], constant([1, 56, 18], [12, 12, 8, 8, 12, 16, 0, 0, 12, 8]), constant([1, 56, 1], [5], -9));

/** A YOLO of one class, whose first cell of 21 has a box over the left half, and a mask that fills it. */
export function yoloWithMasks() {
  const table = constant([1, 37, 21], []);
  for (const [field, value] of [8, 16, 16, 32, 0.9, 9].entries()) table.data[21 * field] = value;
  return giving([1, 32, 32, 3], table, constant([1, 8, 8, 32], [], 1));
}
