import { join } from "node:path";
import sharp from "sharp";
import { expect, test } from "vitest";
import { buildMetadata, colorClassifier, fileList, withMetadata, zip } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { withoutArrays } from "../src/outputs/answers.ts";
import { file, folder, identity, kernlet, report } from "./helpers.ts";

const plain = sharp({ create: { width: 200, height: 100, channels: 3, background: "#ff6600" } });
const photo = file(await plain.png().toBuffer(), "photo.png");

/** A model of a square image, whose outputs are constants. Each is its shape and a function of the index. */
function constant(side, ...outputs) {
  const tensors = outputs.map(([shape, valueAt], i) => ({
    name: `y${i}`,
    shape,
    data: Float32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, at) => valueAt(at)),
  }));
  const image = { name: "image", shape: [1, side, side, 3] };
  return { subgraphs: [{ tensors: [image, ...tensors], inputs: [0], outputs: outputs.map((_, i) => i + 1) }] };
}

const pose = constant(192, [[1, 1, 17, 3], (at) => [0.5, 0.25, 0.75][at % 3]]);
const faceDetector = constant(
  128,
  [[1, 896, 16], (at) => [0, 0, 40, 40, -10, 0, 10][at % 16] ?? 0],
  [[1, 896, 1], (at) => (at === 272 ? 5 : -5)],
);
const faceLandmarks = constant(192, [[1, 1, 1, 1404], (at) => 50 + (at % 97)], [[1, 1, 1, 1], () => 5]);
const archive = zip({
  "detector.tflite": buildModel(faceDetector),
  "points.tflite": buildModel(faceLandmarks),
  "\x1b[2J.txt": "hello",
});
const faces = file(archive, "faces.task");

test("prepares an image as its family does, unless a flag says otherwise", async () => {
  const model = file(buildModel(faceDetector));
  const preprocessing = async (...flags) => (await report("run", model, photo, ...flags)).inputs[0].preprocessing;
  expect(await preprocessing()).toMatch(/letterboxed .* -1 to 1 \(assumed\)/);
  expect(await preprocessing("--fit", "crop", "--range", "0,1")).toMatch(/cropped .* 0 to 1 \(as asked\)/);
});

test("prints a few keypoints and each note once, and has all in JSON", async () => {
  const model = file(buildModel(pose));
  const { out } = await kernlet("run", model, photo, photo);
  expect(out.match(/17 keypoints: nose 50,50; [^;]+; [^;]+; \.\.\./g)).toHaveLength(2);
  expect(out.match(/note: .*family movenet; --family/g)).toHaveLength(1);
  const { answer, notes } = await report("run", model, photo);
  expect(answer.subjects[0].keypoints).toHaveLength(17);
  expect(notes).toContainEqual({ code: "Threshold", message: expect.stringContaining("--threshold") });
});

test("--family picks how outputs are read, and a picture is written but not listed", async () => {
  const [model, out] = [identity({ name: "x", shape: [1, 40, 40, 3] }), join(folder, "made.png")];
  const { answer } = await report("run", model, photo, "--family", "image", "--out", out);
  expect(answer.image).toEqual({ width: 40, height: 40 });
  expect(await sharp(out).metadata()).toMatchObject({ width: 40, height: 40 });
  expect((await kernlet("run", model, photo, "--family", "movenet")).out).toMatch(
    /note: .*not what the family movenet/,
  );
});

test("says why labels do not fit", async () => {
  const { out } = await kernlet("run", file(colorClassifier()), photo, "--labels", file("a\nb"));
  expect(out).toMatch(/note: there are 2 labels, .* 3 classes apart; --labels/);
});

test("runs a bundle's detector and landmark model, and draws the points", async () => {
  const { answer, picture } = await report("run", faces, photo, "--out", join(folder, "face.png"));
  expect(answer.subjects.map(({ keypoints }) => keypoints.length)).toEqual([468]);
  expect((await sharp(picture).stats()).channels[2].max).toBeGreaterThan(100);
  expect((await kernlet("run", faces, photo, "--threshold", "0.999")).out).toContain("nothing found");
});

test("lists a bundle, and takes one of its models in each command", async () => {
  expect((await kernlet("inspect", faces)).out).toMatch(
    /Models\n.*detector.tflite\n.*points.tflite\n\n.*\n +5 B +"\\u001b/,
  );
  expect((await kernlet("inspect", faces, "--model", "points")).out).toMatch(/Family +face-landmarks/);
  expect((await report("run", faces, photo, "--model", "detector.tflite")).answer.kind).toBe("detections");
  const bench = await report("bench", faces, "--model", "points", "--seconds", "0.01");
  expect(bench.inputs.types).toEqual(["float32[1, 192, 192, 3]"]);
  const compiled = await report("compile", faces, "--model", "detector", "--out", join(folder, "compiled"));
  expect(compiled.inputs[0].shape).toEqual([1, 128, 128, 3]);
});

test("a padded bundle needs no extension, and its only model no name", async () => {
  const padded = file(Buffer.concat([Buffer.alloc(2), zip({ "only.tflite": colorClassifier() })]));
  expect((await report("run", padded, photo)).answer.classes[0].label).toBe("red");
});

test("inspect shows properties briefly, as text", async () => {
  const model = file(withMetadata(pose, buildMetadata([], []), zip({ "metadata.json": `\x1b\n${"x".repeat(999)}` })));
  expect((await kernlet("inspect", model)).out).toMatch(/Properties\n +metadata.json +\\u001b x{78}\.\.\.\n/);
});

test("gives a text to a model with a tokenizer", async () => {
  const model = withMetadata(
    { subgraphs: [{ tensors: [{ name: "ids", type: "int32", shape: [1, 4] }], inputs: [0], outputs: [0] }] },
    buildMetadata([{ units: [[6, "\\W+", fileList({ v: 5 })]] }], []),
    zip({ v: "<PAD> 0\n<START> 1\n<UNKNOWN> 2\ngood 7" }),
  );
  const { inputs, outputs } = await report("run", file(model), file("good film\n", "review.txt"));
  expect(inputs[0].preprocessing).toBe("3 tokens, 1 of them unknown");
  expect(outputs[0].summary.first).toEqual([1, 7, 2, 0]);
});

const unpaired = file(zip({ "a.tflite": colorClassifier(), "b.tflite": colorClassifier() }), "two.task");

test.each([
  [2, 'has 2 models; --model takes "detector.tflite", "points.tflite"', ["bench", faces]],
  [2, 'no model "other"', ["inspect", faces, "--model", "other"]],
  [2, "--range is for one model", ["run", faces, photo, "--range", "0,1"]],
  [2, "takes an image", ["run", faces]],
  [2, "no detector with a landmark model; --model takes", ["run", unpaired, photo]],
  [2, "--model is for a .task bundle", ["run", file(colorClassifier()), photo, "--model", "a"]],
  [2, "Allowed choices", ["run", faces, photo, "--family", "other"]],
  [3, "cannot read the bundle", ["inspect", file(archive.subarray(0, 99), "cut.task")]],
  [3, "holds no models", ["run", file(zip({ a: "a" }), "empty.task"), photo]],
  [5, "cannot be read as an image", ["run", faces, file("")]],
])("exits with %i and says %j", async (code, words, args) => {
  expect(await kernlet(...args)).toEqual({ code, out: "", error: expect.stringContaining(words) });
});

test.each(["detections", "subjects"])("JSON leaves out the masks of %s", (list) => {
  const kind = list === "subjects" ? "keypoints" : list;
  const answer = { kind, [list]: [{ score: 1, mask: { alpha: new Float32Array(4) } }] };
  expect(withoutArrays(answer)).toEqual({ kind, [list]: [{ score: 1 }] });
});
