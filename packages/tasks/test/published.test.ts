// Published models, which are other people's files: `KERNLET_CORPORA` names the folder that has them.
import { join } from "node:path";
import { loadBundle, loadModel, recognize } from "kernlet";
import sharp from "sharp";
import { describe, expect, test } from "vitest";

const corpora = process.env.KERNLET_CORPORA;

/** The nose, the forehead, an eye, the chin and the other eye, from MediaPipe's Python package. */
const FACE = { 1: [223.5, 131.1], 10: [226.0, 72.2], 33: [195.3, 100.6], 152: [221.4, 177.4], 263: [255.3, 103.8] };

async function astronaut() {
  const file = sharp(join(corpora, "../samples/astronaut.png"));
  const { data, info } = await file.ensureAlpha().raw().toBuffer({ resolveWithObject: true });
  return { ...info, data };
}

describe.runIf(corpora)("a published model", () => {
  // Ultralytics 8.4 gives these corners, scaled back from the photo at the size of each input.
  test.each([
    ["yolov8n.tflite", [18, 10, 365, 511]],
    ["yolo11n-int8.tflite", [21, 21, 361, 510]],
    ["yolo26n.tflite", [18, 17, 363, 510]],
  ])("%s finds the person", async (file, corners) => {
    const { detections } = await recognize(await loadModel(join(corpora, "vision", file)), await astronaut());
    expect(detections.map(({ label }) => label)).toEqual(["person"]);
    const { x, y, width, height } = detections[0].box;
    // An int8 box has steps of 3 pixels here, in its centre and in its size.
    for (const [i, own] of [x, y, x + width, y + height].entries()) expect(Math.abs(own - corners[i])).toBeLessThan(7);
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
