import { imageInput, loadModel, paintSegments, readAnswer, recognize, tensor, topK } from "kernlet";
import { expect, test } from "vitest";
import { colorClassifier, withMetadata } from "../../tflite/test/build-metadata.ts";

const floats = (shape, values) => tensor("float32", shape, values);
const black = { width: 40, height: 20, data: new Uint8ClampedArray(3200).map((_, i) => (i % 4 === 3 ? 255 : 0)) };

/** The answer of a model with a 4 by 4 input, for outputs given as `[tensor, metadata]`. */
function answerTo(outputs, options = {}) {
  const model = {
    inputs: [{ name: "x", dtype: "float32", shape: [1, 4, 4, 3] }],
    outputs: outputs.map((_, i) => ({ name: `y${i}` })),
    metadata: { inputs: [], outputs: outputs.map(([, about]) => about) },
  };
  const results = Object.fromEntries(outputs.map(([value], i) => [`y${i}`, value]));
  return readAnswer(model, results, { image: imageInput(model, black, options), ...options });
}

test("a model and pixels give labelled classes, whatever becomes of the model's bytes", async () => {
  const bytes = colorClassifier();
  const model = await loadModel(bytes);
  bytes.fill(0);
  expect(await recognize(model, { width: 1, height: 1, data: Uint8Array.of(0, 255, 0, 255) }, { top: 1 })).toEqual({
    kind: "classes",
    classes: [{ index: 1, label: "green", score: 1 }],
  });
});

test("damaged metadata does not stop a model", async () => {
  const subgraphs = [{ tensors: [{ name: "x", shape: [1] }], inputs: [0], outputs: [0] }];
  const model = await loadModel(withMetadata({ subgraphs }, new Uint8Array(9)));
  expect(model.metadata.problems).toHaveLength(1);
  expect(model.runSync([Float32Array.of(2)]).x.data[0]).toBe(2);
});

test("topK dequantizes, keeps the order of ties, and leaves NaN out", () => {
  expect(topK(tensor("int8", [1, 4], [3, 9, -1, 3], { scale: 0.5, zeroPoint: 1 }), 2, ["a", "b"])).toEqual([
    { index: 1, label: "b", score: 4 },
    { index: 0, label: "a", score: 1 },
  ]);
  expect(topK(floats([3], [-Infinity, Number.NaN, -1])).map(({ index }) => index)).toEqual([2, 0]);
  expect(topK(floats([1], [1]), 0)).toEqual([]);
  expect(() => topK(floats([1], [1]), -1)).toThrow("count");
});

test("probabilities are classes even without labels", () => {
  expect(answerTo([[floats([1, 2], [0.25, 0.75])]], { threshold: 0.5 }).classes).toEqual([{ index: 1, score: 0.75 }]);
});

test.each([
  ["identity", 0.5, 0.8 / (1 + Math.exp(-1))],
  ["log", 0.5, 0.8 * 0.2],
  ["logit", 0.75, 0.8 * 0.9],
  ["logit", 1, 0.8],
  ["log", 0, 0],
])("calibration through %s makes a score of %d into %d", (transform, score, calibrated) => {
  const scoreCalibration = { transform, defaultScore: 0, curves: [{ scale: 0.8, slope: 2, offset: 0 }] };
  const { classes } = answerTo([[floats([1, 1], [score]), { labels: ["a"], scoreCalibration }]]);
  expect(classes[0].score).toBeCloseTo(calibrated, 6);
});

/** With no slope, a class's calibrated score is half its scale. */
const flat = (scale, minScore?) => ({ scale, slope: 0, offset: 0, minScore });

test("classes are ranked and held to the threshold by their calibrated scores", () => {
  const curves = [flat(0.5), flat(1.5, 0.125), null, flat(2, 0.25)];
  const about = {
    labels: [..."abcde"],
    scoreThreshold: 0.3,
    scoreCalibration: { transform: "identity", defaultScore: 0.375, curves },
  };
  const { classes } = answerTo([[floats([1, 5], [0.9, 0.125, 0, 0.125, 0]), about]]);
  expect(classes.map(({ label, score }) => `${label} ${score}`)).toEqual(["b 0.75", "c 0.375", "d 0.375", "e 0.375"]);
});

const scores = [floats([1, 3], [0.75, 0.25, 0.875])];
const classes = [floats([1, 3], [1, 0, 0]), { labels: ["cat", "dog"] }];
const count = [floats([1], [2])];
const boxesOf = (numbers, boxLayout?) => [floats([1, 3, 4], [...numbers, ...numbers, ...numbers]), { boxLayout }];
const corners = boxesOf([0.25, 0.5, 0.5, 1.5]);

test.each([
  ["in the usual order", [corners, classes, scores, count], {}, [20, 5, 20, 5]],
  [
    "in another order, without metadata",
    [scores, corners, count, [classes[0]]],
    { labels: ["cat", "dog"] },
    [20, 5, 20, 5],
  ],
  ["through bars", [corners, classes, scores, count], { fit: "letterbox" }, [20, 0, 20, 10]],
  [
    "by centres in pixels",
    [
      boxesOf([2, 1, 1, 2], { fields: ["centerX", "centerY", "width", "height"], units: "pixel" }),
      classes,
      scores,
      count,
    ],
    {},
    [15, 0, 10, 10],
  ],
])("reads a detector %s", (_, outputs, options, [x, y, width, height]) => {
  expect(answerTo(outputs, options).detections).toEqual([
    {
      index: 1,
      label: "dog",
      score: 0.75,
      box: { x, y, width, height },
      color: expect.stringMatching(/^#[\da-f]{6}$/),
    },
  ]);
});

test("a detection is calibrated by its class's curve", () => {
  const scoreCalibration = { transform: "identity", defaultScore: 0, curves: [flat(1.25), flat(0.5)] };
  const { detections } = answerTo([corners, classes, [scores[0], { scoreCalibration }], count]);
  expect(detections).toMatchObject([{ label: "cat", score: 0.625 }]);
});

const leftColumn = Array.from({ length: 16 }, (_, i) => Number(i % 4 === 0));
const named = { labels: ["background", "cat"] };

test.each([
  [
    "scores",
    [
      floats(
        [1, 4, 4, 2],
        leftColumn.flatMap((id) => [0.5, id]),
      ),
      named,
    ],
    "cat",
  ],
  ["ids", [tensor("int64", [1, 4, 4], leftColumn.map(BigInt)), named], "cat"],
  [
    "one probability",
    [
      floats(
        [1, 4, 4, 1],
        leftColumn.map((id) => 0.01 + 0.98 * id),
      ),
    ],
    "foreground",
  ],
])("reads a segmenter's %s, and paints all but the background", (_, output, label) => {
  const answer = answerTo([output]);
  expect(answer.segments).toMatchObject([
    { label: "background", share: 0.75 },
    { label, share: 0.25 },
  ]);
  const { data } = paintSegments(black, answer);
  expect(data.map((_, i) => data[i - (i % 4) + 1] > 0)).toEqual(data.map((_, i) => (i >> 2) % 40 < 10));
});

test("a segment's share leaves the bars out", () => {
  const topHalf = floats([1, 4, 4], [...Array(12).fill(1), 0, 0, 0, 0]);
  expect(answerTo([[topHalf, named]], { fit: "letterbox" }).segments).toMatchObject([{ label: "cat", share: 1 }]);
});

test.each([
  ["an embedding", [[floats([1, 3], [0.5, 2, 0])]]],
  ["scores with too few labels", [[floats([1, 3], [0.5, 0.5, 0]), named]]],
  ["raw anchors", [corners, [floats([1, 3, 1], [1, 2, 3])]]],
  ["boxes of an unknown order", [corners, classes, scores, [tensor("int32", [1], [2])]]],
  ["text", [[tensor("string", [2], ["a", "b"]), named]]],
])("gives no answer for %s", (_, outputs) => {
  expect(answerTo(outputs)).toBeUndefined();
});
