import { fileURLToPath } from "node:url";
import { loadModel, recognize } from "kernlet";
import sharp from "sharp";
import { expect, test } from "vitest";
import { MODEL } from "../src/model.ts";
import { draw, readPhoto } from "../src/photo.ts";

const astronaut = fileURLToPath(new URL("../photos/astronaut.png", import.meta.url));
const model = await loadModel(MODEL);

async function find(file) {
  const photo = await readPhoto(file);
  const answer = await recognize(model, photo);
  return { photo, answer, faces: answer.detections.map(({ box, keypoints }) => ({ ...box, keypoints })) };
}

function expectNear({ x, y }, [wantedX, wantedY]) {
  expect(Math.hypot(x - wantedX, y - wantedY)).toBeLessThan(12);
}

/** In the photo, the middle of the face is at about (224, 126). */
function expectFace({ x, y, width, height }, left = 0) {
  expectNear({ x: x + width / 2, y: y + height / 2 }, [224 + left, 126]);
}

test("finds the astronaut's eyes, nose and mouth", async () => {
  const [{ keypoints }] = (await find(astronaut)).faces;
  for (const [i, place] of [
    [203, 100],
    [246, 103],
    [224, 126],
    [224, 146],
  ].entries())
    expectNear(keypoints[i], place);
});

test.each([
  ["as it is", (image) => image],
  ["in grey", (image) => image.toColourspace("b-w")],
  ["in 16 bits with alpha", (image) => image.ensureAlpha().toColourspace("rgb16")],
  ["wide", (image) => image.extract({ left: 0, top: 0, width: 512, height: 300 })],
  [
    "on its side, with an EXIF orientation",
    (image) =>
      image.extract({ left: 0, top: 0, width: 512, height: 300 }).rotate(270).withMetadata({ orientation: 6 }).jpeg(),
  ],
])("finds the astronaut's face in the photo %s, and draws it", async (_, change) => {
  const { photo, answer, faces } = await find(await change(sharp(astronaut)).toBuffer());
  expect(faces).toHaveLength(1);
  expectFace(faces[0]);
  const edge = { left: Math.floor(faces[0].x), top: Math.floor(faces[0].y + faces[0].height / 2), width: 1, height: 1 };
  const [red, green] = await sharp(await draw(photo, answer))
    .extract(edge)
    .raw()
    .toBuffer();
  expect(red - green).toBeGreaterThan(150);
});

test("keeps two faces apart, and finds none in an empty picture", async () => {
  const half = await sharp(astronaut).extract({ left: 100, top: 0, width: 256, height: 300 }).toBuffer();
  const { faces } = await find(
    await sharp([half, half], { join: { across: 2 } })
      .png()
      .toBuffer(),
  );
  expect(faces).toHaveLength(2);
  for (const [i, face] of faces.toSorted((a, b) => a.x - b.x).entries()) expectFace(face, 256 * i - 100);

  const empty = sharp({ create: { width: 64, height: 64, channels: 3, background: "grey" } });
  expect((await find(await empty.png().toBuffer())).faces).toEqual([]);
});
