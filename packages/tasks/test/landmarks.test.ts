import fc from "fast-check";
import { cutImage, familyOf, loadBundle, loadModel, openBundle, recognize, toImagePoint } from "kernlet";
import { describe, expect, test } from "vitest";
import { colorClassifier, zip } from "../../tflite/test/build-metadata.ts";
import { fake, paint, rounded, sparse } from "./fakes.ts";

const photo = paint(256, 256);
/** The first anchor of cell (4, 3) at stride 16, whose centre is at (72, 56) of 128. */
const ANCHOR = 512 + 6 * (3 * 8 + 4);

/** A face of 32 pixels at (64, 64) of the input, whose left eye lies below its right one. */
const faceDetector = () =>
  fake(
    [1, 128, 128, 3],
    [
      sparse([1, 896, 16], { [16 * ANCHOR]: [-8, 8, 32, 32, -8, 0, -8, 16] }),
      sparse([1, 896, 1], { [ANCHOR]: [3] }, { rest: -9 }),
    ],
  );

/** Its first point is at the top of its input, in the middle. */
const faceMesh = (logit = () => 9) =>
  fake([1, 192, 192, 3], () => [
    sparse([1, 1, 1, 1404], { 0: [96, 0, 19.2], [3 * 33]: [48, 96, 0], [3 * 263]: [144, 96, 0] }, { rest: 96 }),
    sparse([1, 1], { 0: [logit()] }),
  ]);

test("a detector gives the turned region that its landmark model wants", async () => {
  expect(rounded((await recognize(faceDetector(), photo)).detections)).toMatchObject([
    {
      label: "face",
      box: { x: 96, y: 96, width: 64, height: 64 },
      region: { x: 80, y: 80, width: 96, height: 96, rotation: 1.57 },
    },
  ]);
});

test("a landmarker maps points back, and needs its detector only while it has no face to follow", async () => {
  let logit = 9;
  const pair = { detector: faceDetector(), landmarks: faceMesh(() => logit) };
  const first = await recognize(pair, photo);
  expect(rounded(first.subjects[0].keypoints[0])).toEqual({ x: 176, y: 128, z: 9.6 });
  const second = await recognize(pair, photo, { previous: first });
  expect([second.subjects.length, pair.detector.seen.length]).toEqual([1, 1]);
  logit = -9;
  const notes = [];
  const third = await recognize(pair, photo, { previous: second, onNote: ({ message }) => notes.push(message) });
  expect(notes.at(-1)).toMatch(/has rejected/);
  expect([third.subjects.length, pair.detector.seen.length]).toEqual([0, 2]);
});

test("a landmark model that sees nothing says why", async () => {
  const notes = [];
  const hand = fake(
    [1, 224, 224, 3],
    [sparse([1, 63]), sparse([1, 1], { 0: [0.01] }), sparse([1, 1]), sparse([1, 63])],
  );
  expect((await recognize(hand, photo, { onNote: ({ message }) => notes.push(message) })).subjects).toEqual([]);
  expect(notes.at(-1)).toMatch(/sees no hand: its score for one is 0.01/);
});

test.each([
  [
    "palm-detector",
    192,
    [
      [1, 2016, 18],
      [1, 2016, 1],
    ],
  ],
  [
    "pose-detector",
    224,
    [
      [1, 2254, 12],
      [1, 2254, 1],
    ],
  ],
  [
    "face-detector",
    192,
    [
      [1, 2304, 16],
      [1, 2304, 1],
    ],
  ],
  [
    "pose-landmarks",
    256,
    [
      [1, 195],
      [1, 1],
      [1, 117],
    ],
  ],
  [
    undefined,
    128,
    [
      [1, 900, 16],
      [1, 900, 1],
    ],
  ],
])("the family %s is known by its shapes", (family, side, shapes) => {
  expect(
    familyOf(
      fake(
        [1, side, side, 3],
        shapes.map((shape) => sparse(shape)),
      ),
    ),
  ).toBe(family);
});

test("models that do not belong together are refused", async () => {
  await expect(recognize({ detector: faceMesh(), landmarks: faceDetector() }, photo)).rejects.toThrow(
    /got face-landmarks and face-detector/,
  );
});

test("each pixel of a cut shows the place that it maps back to", () => {
  const ramps = paint(200, 200, (x, y) => [x, y, 0, 255]);
  const side = fc.integer({ min: 4, max: 80 });
  const region = fc.record({ width: side, height: side, rotation: fc.double({ min: -7, max: 7, noNaN: true }) });
  fc.assert(
    fc.property(region, ({ width, height, rotation }) => {
      const cut = cutImage(ramps, { x: 60, y: 60, width, height, rotation }, { width: 9, height: 7 });
      for (let at = 0; at < 63; at++) {
        const { x, y } = toImagePoint(cut, ((at % 9) + 0.5) / 9, (Math.floor(at / 9) + 0.5) / 7);
        expect(Math.hypot(cut.data[4 * at] + 0.5 - x, cut.data[4 * at + 1] + 0.5 - y)).toBeLessThan(0.9);
      }
    }),
    { numRuns: 25 },
  );
  const { data } = cutImage(ramps, { x: 50, y: 50, width: 3, height: 3, rotation: Math.PI / 2 });
  expect([...data.subarray(0, 4)]).toEqual([52, 50, 0, 255]);
});

describe("a bundle", () => {
  const inner = zip({ "more.TFLITE": colorClassifier() });
  // MediaPipe pads its archives in front.
  const bytes = Uint8Array.from([
    0,
    0,
    ...zip({ "colors.tflite": colorClassifier(), "notes.txt": "hello", "inner.task": inner }, 0),
  ]);

  test("lists, reads and loads its files, until it is disposed of", async () => {
    const bundle = await loadBundle(bytes);
    expect(bundle.models).toEqual(["colors.tflite", "inner.task/more.TFLITE"]);
    expect(new TextDecoder().decode(await bundle.read("notes.txt"))).toBe("hello");
    await expect(bundle.load("other")).rejects.toThrow(/no file "other", only "colors.tflite"/);
    await expect(recognize(bundle, photo)).rejects.toThrow(/no detector with a landmark model/);
    const model = await bundle.load(bundle.models[1]);
    expect(
      (
        await recognize(
          model,
          paint(1, 1, () => [0, 255, 0, 255]),
        )
      ).classes[0].label,
    ).toBe("green");
    bundle.dispose();
    await expect(recognize(model, photo)).rejects.toMatchObject({ code: "Disposed" });
  });

  test("finds its detector and landmark model, whatever their names", async () => {
    const models = [faceMesh(), faceDetector()];
    const bundle = await openBundle(zip({ "a.onnx": "0", "b.tflite": "1" }), async ([digit]) => models[digit - 48]);
    expect((await recognize(bundle, photo)).subjects).toHaveLength(1);
  });

  test("is told apart from a model, and from damage", async () => {
    await expect(loadBundle(colorClassifier())).rejects.toThrow(/loadModel/);
    await expect(recognize(loadBundle(bytes), photo)).rejects.toMatchObject({ code: "InvalidArgument" });
    await expect(loadModel(bytes)).rejects.toThrow(/loadBundle/);
    await expect(loadBundle(bytes.subarray(0, 500))).rejects.toMatchObject({ code: "InvalidModel" });
    const damaged = await loadBundle(bytes.with(100, bytes[100] ^ 1));
    await expect(damaged.load("colors.tflite")).rejects.toThrow(/checksum/);
  });
});
