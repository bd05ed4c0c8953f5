// Published models, which are other people's files: `KERNLET_CORPORA` names the folder that has them.
import { join } from "node:path";
import { loadBundle, loadModel, recognize } from "kernlet";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { paint } from "./fakes.ts";

const corpora = process.env.KERNLET_CORPORA;

/** The nose, the forehead, an eye, the chin and the other eye, from MediaPipe's Python package. */
const FACE = { 1: [223.5, 131.1], 10: [226.0, 72.2], 33: [195.3, 100.6], 152: [221.4, 177.4], 263: [255.3, 103.8] };

async function astronaut() {
  const file = sharp(join(corpora, "../samples/astronaut.png"));
  const { data, info } = await file.ensureAlpha().raw().toBuffer({ resolveWithObject: true });
  return { ...info, data };
}

describe.runIf(corpora)("a published model", () => {
  // Ultralytics 8.4 gives these corners for the same pixels, which neither side has to resize.
  test.each([
    ["yolov8n.tflite", 224, [[8.3, 4.9, 160.6, 223.4]]],
    [
      "yolo11n-int8.tflite",
      224,
      [
        [11.8, 9.1, 160.6, 223.3],
        [119.5, 152.1, 220.1, 224],
      ],
    ],
    ["yolo26n.tflite", 320, [[11.5, 10.8, 226.9, 319.6]]],
  ])("%s finds what Ultralytics does", async (file, side, boxes) => {
    const { data, width: whole } = await astronaut();
    const pick = (at) => Math.floor((at * whole) / side);
    const photo = paint(side, side, (x, y) => data.subarray(4 * (pick(y) * whole + pick(x))));
    const { detections } = await recognize(await loadModel(join(corpora, "vision", file)), photo);
    expect(detections.map(({ label }) => label)).toEqual(boxes.map(() => "person"));
    const corners = detections.flatMap(({ box: { x, y, width, height } }) => [x, y, x + width, y + height]);
    // One step of the int8 model's output is 2.6 pixels.
    for (const [i, wanted] of boxes.flat().entries()) expect(Math.abs(corners[i] - wanted)).toBeLessThan(3);
  });

  test("has the face's points where MediaPipe has them", async () => {
    const { subjects } = await recognize(
      await loadBundle(join(corpora, "vision/face-landmarker.task")),
      await astronaut(),
    );
    expect(subjects.map(({ keypoints }) => keypoints.length)).toEqual([478]);
    for (const [at, [x, y]] of Object.entries(FACE)) {
      expect(Math.hypot(subjects[0].keypoints[at].x - x, subjects[0].keypoints[at].y - y)).toBeLessThan(1.5);
    }
  });
});
