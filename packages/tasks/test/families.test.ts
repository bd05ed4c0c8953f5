import { FAMILY_NAMES, familyOf, overlayOf, paintAnswer, recognize, tensor } from "kernlet";
import { expect, test } from "vitest";
import { fake, paint, rounded, sparse } from "./fakes.ts";

const [SMALL, photo] = [[1, 4, 4, 3], paint(40, 20)];

async function answerTo(model, options) {
  const notes = [];
  const answer = await recognize(model, photo, { onNote: (note) => notes.push(note), ...options });
  return {
    answer: answer && rounded(answer),
    notes: Object.fromEntries(notes.map(({ code, message }) => [code, message])),
  };
}

test("one score is a class, or the second of two", async () => {
  const model = fake(SMALL, [sparse([1, 1], { 0: [0.2] })]);
  expect((await answerTo(model)).answer.classes).toEqual([{ index: 0, score: 0.2 }]);
  expect((await answerTo(model, { labels: ["cat", "dog"] })).answer.classes).toMatchObject([
    { label: "cat", score: 0.8 },
    { label: "dog", score: 0.2 },
  ]);
});

test("logits are classes only when the caller says so, and is told how to", async () => {
  const model = fake(SMALL, [sparse([1, 2], { 0: [-1, 1] })]);
  expect(await answerTo(model)).toMatchObject({
    answer: undefined,
    notes: { Unrecognized: expect.stringContaining('"classes"') },
  });
  expect((await answerTo(model, { labels: ["a", "b", "c"] })).notes.LabelsDoNotFit).toMatch(/3 labels.*2 classes/);
  expect((await answerTo(model, { family: "classes" })).answer.classes[0]).toEqual({ index: 1, score: 0.88 });
  await expect(answerTo(model, { family: "YOLO" })).rejects.toThrow(/family must be one of .*yolo/);
});

test.each(FAMILY_NAMES)(
  "the family %s refuses outputs that are not its own, and says what it wants",
  async (family) => {
    const { answer, notes } = await answerTo(fake(SMALL, [sparse([2, 3, 5, 7, 1, 2])]), { family });
    expect(answer).toBeUndefined();
    expect(notes.Unrecognized).toContain(`not what the family ${family} gives`);
  },
);

test.each([
  ["Teachable Machine's", [1, 224, 224, 3], "serving_default_sequential_3_input:0", 2, -1],
  ["a PyTorch ImageNet", [1, 3, 8, 8], "x", 1000, -2.12],
  ["any other", [1, 224, 224, 3], "x", 2, 0],
])("black is right for %s classifier", async (_, shape, name, classes, black) => {
  const model = fake(shape, [sparse([1, classes], { 0: [1] })], { name });
  await recognize(model, photo);
  expect(rounded(model.seen[0][0])).toBe(black);
});

test("two channels of logits are a soft mask, which the next frame writes over", async () => {
  const model = fake(SMALL, [sparse([1, 4, 4, 2], { 0: [-3, 3, 1, 2], 30: [5, -5] })]);
  const first = await recognize(model, photo);
  expect(rounded([first.mask.alpha[0], first.mask.alpha[1], first.mask.alpha[15]])).toEqual([1, 0.73, 0]);
  expect(first.segments.find(({ label }) => label === "foreground").share).toBe(2 / 16);
  const { data } = paintAnswer(photo, first);
  expect([data[1] > 100, data.at(-3)]).toEqual([true, 0]);
  const { mask } = await recognize(model, photo, { previous: first });
  expect(mask.alpha).toBe(first.mask.alpha);
  expect(mask.data).toBe(first.mask.data);
});

test("a grid of scores needs no labels", async () => {
  const { answer } = await answerTo(fake(SMALL, [sparse([1, 4, 4, 5], { 0: [0, 0, 0, 9, 0] })]));
  expect(answer.segments).toMatchObject([{ index: 0 }, { index: 3, share: 0.06 }]);
});

test("a depth is a grey picture on its own scale", async () => {
  const { answer } = await answerTo(fake(SMALL, [sparse([1, 4, 4], { 0: [900, 300] }, { rest: 100 })]));
  expect(answer.image.data.slice(0, 12)).toEqual([255, 255, 255, 255, 64, 64, 64, 255, 0, 0, 0, 255]);
});

test("an image-to-image model gets values in the range of its own picture, at once from the second frame on", async () => {
  const model = fake(SMALL, ({ shape, data }) => [
    tensor(
      "float32",
      shape,
      data.map((value) => 255 - value),
    ),
  ]);
  const red = paint(4, 4, () => [255, 0, 100, 255]);
  const first = await recognize(model, red);
  expect([...first.image.data.subarray(0, 4)]).toEqual([0, 255, 155, 255]);
  const { image } = await recognize(
    model,
    paint(4, 4, () => [255, 255, 254, 255]),
    { previous: first },
  );
  expect([...image.data.subarray(0, 4), model.seen.length]).toEqual([0, 0, 1, 255, 3]);
});

test("MoveNet's points are in the image's pixels", async () => {
  const model = fake(SMALL, [sparse([1, 1, 17, 3], { 0: [0.25, 0.75, 0.9] }, { rest: 0.5 })]);
  const { answer } = await answerTo(model);
  expect(answer.subjects[0].keypoints[0]).toEqual({ x: 30, y: 0, score: 0.9, name: "nose" });
});

test("UltraFace's boxes are read decoded", async () => {
  const priors = 4 * 3 + 2 + 2 + 3;
  const model = fake(
    [1, 3, 16, 16],
    [sparse([1, priors, 2], { 2: [0.1, 0.9] }), sparse([1, priors, 4], { 4: [0.25, 0.5, 0.75, 1] })],
  );
  expect(familyOf(model)).toBe("ultraface");
  expect((await answerTo(model)).answer.detections).toMatchObject([
    { label: "face", box: { x: 10, y: 10, width: 20, height: 10 } },
  ]);
});

test("a caption has its score, stays text, and lies within the image", () => {
  const label = '<b x="1">';
  const detections = [{ index: 0, label, score: 0.5, color: "#ff0000", box: { x: 190, y: 0, width: 10, height: 10 } }];
  const svg = overlayOf({ width: 200, height: 100 }, { kind: "detections", detections });
  expect(svg).toContain(">&#60;b x=&#34;1&#34;&#62; 0.50</text>");
  const [x, y, width] = svg
    .match(/<rect x="([-\d.]+)" y="([-\d.]+)" width="([\d.]+)" height="[\d.]+" fill="#/)
    .slice(1)
    .map(Number);
  expect([Math.round(x + width), y]).toEqual([200, 0]);
});
