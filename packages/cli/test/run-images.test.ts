import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { expect, test } from "vitest";
import { buildMetadata, colorClassifier, normalize, withMetadata, zip } from "../../tflite/test/build-metadata.ts";
import { runCommand } from "../src/program.ts";
import { file, folder, identity, kernlet, report } from "./helpers.ts";

const plain = (background, channels = 3) => sharp({ create: { width: 200, height: 100, channels, background } });
const saved = async (image, name?) => file(await image.toBuffer(), name);
const pixelOf = async (path, left, top) => [
  ...(await sharp(path).extract({ left, top, width: 1, height: 1 }).removeAlpha().raw().toBuffer()),
];

const classifier = file(colorClassifier({ signatures: [{ key: "look", inputs: { in: 0 }, outputs: { out: 2 } }] }));
const orange = await saved(plain("#ff6600").png(), "orange.png");
const bare = identity({ name: "x", shape: [1, 1, 1, 3] });

const hostile = '<a href="&\x1b[2J';
const constants = [
  [
    [1, 1, 4],
    [0.5, 0.25, 0.9, 0.75],
  ],
  [[1, 1], [0]],
  [[1, 1], [0.75]],
  [[1], [1]],
];
const tensors = [
  { shape: [1, 4, 4, 3] },
  ...constants.map(([shape, values], i) => ({ name: `y${i}`, shape, data: Float32Array.from(values) })),
];
const detector = file(
  withMetadata(
    { subgraphs: [{ tensors, inputs: [0], outputs: [1, 2, 3, 4] }] },
    buildMetadata([], [{}, { files: { l: 3 } }, {}, {}]),
    zip({ l: hostile }),
  ),
);

test.each([[[]], [["--signature", "look"]]])("prints the preprocessing and the labels, with %j", async (flags) => {
  expect(await kernlet("run", classifier, orange, "--top", "2", ...flags)).toEqual({
    code: 0,
    out: `${orange}: 200x100 stretched to 4x4, RGB, values from 0 to 1 (from the metadata)\n  1.000  red\n  0.400  green\n`,
    error: "",
  });
});

test.each([
  ["JPEG", plain("#ff6600").jpeg({ quality: 100 }), [255, 102, 0]],
  ["WebP", plain("#ff6600").webp({ lossless: true }), [255, 102, 0]],
  ["16-bit PNG", plain("#ff6600").toColourspace("rgb16").png(), [255, 102, 0]],
  ["16-bit TIFF", plain("#ff6600").toColourspace("rgb16").tiff({ compression: "none" }), [255, 102, 0]],
  ["L*a*b* TIFF", plain("#ff6600").toColourspace("lab").tiff({ compression: "none" }), [255, 102, 0]],
  ["palette PNG", plain("#ff6600").png({ palette: true }), [255, 102, 0]],
  ["grey PNG", plain("#666666").toColourspace("b-w").png(), [102, 102, 102]],
  ["16-bit grey PNG with alpha", plain("#66666680", 4).toColourspace("grey16").png(), [178, 178, 178]],
  ["PNG with alpha", plain("#ff000080", 4).png(), [255, 127, 127]],
])("reads a %s", async (_, image, color) => {
  const { outputs } = await report("run", bare, await saved(image), "--range", "0,255");
  for (const [c, value] of color.entries()) expect(Math.abs(outputs[0].summary.first[c] - value)).toBeLessThan(6);
});

test("reads a CMYK JPEG, whose inks hold no RGB colour exactly, as it is displayed", async () => {
  const photo = await saved(plain("#c86432").withIccProfile("cmyk").jpeg());
  const { outputs } = await report("run", bare, photo, "--range", "0,255");
  expect(outputs[0].summary.first.map(Math.round)).toEqual(await pixelOf(photo, 0, 0));
});

test("turns a photo upright", async () => {
  const whiteOnTheLeft = plain("black").extend({ left: 200, background: "white" });
  const photo = await saved(whiteOnTheLeft.withMetadata({ orientation: 6 }).jpeg(), "IMG.JPG");
  const { inputs, outputs } = await report("run", identity({ name: "x", shape: [1, 2, 1, 1] }), photo);
  expect(inputs[0].preprocessing).toMatch(/^100x400/);
  expect(outputs[0].summary.first.map(Math.round)).toEqual([1, 0]);
});

test.each([
  [[], [1, 0.4, 0], true],
  [["--range", "-1,1"], [1, -0.2, -1], false],
  [["--mean", "5,2,1", "--std", "10"], [25, 10, -0.1], false],
])("without metadata, %j gives %j", async (flags, values, isAssumed) => {
  const { outputs } = await report("run", bare, orange, ...flags);
  expect(outputs[0].summary.first).toEqual(values.map((value) => expect.closeTo(value, 4)));
  expect((await kernlet("run", bare, orange, ...flags)).out.includes("set it with --range")).toBe(isAssumed);
});

test("a uint8 input gets plain bytes, and one warning for a range that it cannot hold", async () => {
  const tensors = [
    { name: "x", type: "uint8", shape: [1, 1, 1, 3], quantization: { scale: [1 / 128], zeroPoint: [128] } },
  ];
  const subgraphs = [{ tensors, inputs: [0], outputs: [0] }];
  const bytes = file(withMetadata({ subgraphs }, buildMetadata([{ units: [normalize([0], [1])] }], [])));
  expect(await kernlet("run", bytes, orange)).toMatchObject({
    out: expect.stringMatching(/plain levels\n.*\[0.992188, -0.203125, -1]/s),
    error: "",
  });
  expect(await kernlet("run", bytes, orange, orange, "--range", "0,255")).toMatchObject({
    code: 0,
    error: expect.stringMatching(/^warning: 99% of the range .* -1 to 0.992; .*--range.*\n$/),
  });
});

test("prints and draws boxes, with a label that stays text", async () => {
  const picture = join(folder, "pictures", "boxes.PNG");
  const { out } = await kernlet("run", detector, orange, "--out", picture);
  expect(out).toContain('0.750  <a href="&\\u001b[2J  100x40 at 50,50\n');
  expect(await pixelOf(picture, 50, 70)).toEqual([255, 55, 55]);
  expect(await pixelOf(picture, 100, 70)).toEqual([255, 102, 0]);
  expect((await kernlet("run", detector, orange, "--threshold", "0.8")).out).toContain("nothing found");
});

test("prints and paints segments, under labels from a file", async () => {
  const photo = await saved(plain("red").extend({ right: 600, background: "blue" }).png(), "halves.png");
  const args = [
    "run",
    identity({ name: "x", shape: [1, 8, 8, 3] }),
    photo,
    "--labels",
    file("\ufeffbackground\r\ngrass\r\nsky\r\n"),
  ];
  expect((await kernlet(...args)).out).toContain("  75.0%  sky\n  25.0%  background\n");
  const { answer, picture } = await report(...args, "--out", join(folder, "masks"));
  expect(Object.keys(answer)).toEqual(["kind", "segments"]);
  expect(await pixelOf(picture, 100, 90)).toEqual([255, 0, 0]);
  expect((await pixelOf(picture, 700, 90))[0]).toBeGreaterThan(50);
});

test("goes on after a bad file, and writes each run apart", async () => {
  const [broken, out] = [file(readFileSync(orange).subarray(0, 150), "broken.png"), join(folder, "many")];
  const result = await kernlet(
    "run",
    classifier,
    orange,
    broken,
    await saved(plain("blue").jpeg(), "orange.jpg"),
    "--json",
    "-o",
    out,
  );
  const lines = (text) => text.trimEnd().split("\n").map(JSON.parse);
  expect(result.code).toBe(5);
  expect(lines(result.out).map(({ answer }) => answer.classes[0].label)).toEqual(["red", "blue"]);
  expect(lines(result.error)).toMatchObject([
    { error: { file: broken } },
    { error: { message: "1 of 3 files failed" } },
  ]);
  expect(readdirSync(out).sort()).toEqual(["orange", "orange-2", "orange-2.result.png", "orange.result.png"]);
});

test("shows a bar on a terminal, and erases it before each result", async () => {
  let screen = "";
  const write = (text) => {
    screen += text;
  };
  await runCommand(["run", classifier, orange, orange], { out: write, error: write, interactive: true });
  expect(screen).toContain(`[${"#".repeat(12)}${"-".repeat(12)}] 1/2\r\x1b[K${orange}`);
});

test("warns of damaged metadata, and inspect shows it beside what is sound", async () => {
  const damaged = file(colorClassifier().slice(0, -30));
  expect(await kernlet("run", damaged, orange)).toMatchObject({
    code: 0,
    error: expect.stringMatching(/^warning: .*labels.txt/),
  });
  expect((await kernlet("inspect", damaged)).out).toMatch(/Licence +Apache-2.0\n.*mean 0, std 255\n +Left out: /s);
  expect((await kernlet("inspect", classifier)).out).toMatch(/Labels +3: red, green, blue\n/);
  expect((await report("inspect", classifier)).metadata.outputs[0].labels).toEqual(["red", "green", "blue"]);
});

const floats = await saved(plain("#ff6600").toColourspace("scrgb").tiff({ compression: "none" }));

test.each([
  [2, "would replace the input", [classifier, orange, "--out", orange]],
  [2, "must be a folder", [classifier, orange, orange, "--out", "x.png"]],
  [2, "two different numbers", [classifier, orange, "--range", "1,"]],
  [2, "cannot be used with", [classifier, orange, "--range", "0,1", "--std", "2"]],
  [5, "no image", [identity({ name: "x", shape: [3] }), orange]],
  [5, "cannot be read as an image", [classifier, file("")]],
  [5, "floating-point samples", [classifier, floats]],
  [6, "no classes, boxes or segments", [bare, orange, "--out", join(folder, "x.png")]],
])("exits with %i and says %j", async (code, words, args) => {
  expect(await kernlet("run", ...args)).toEqual({ code, out: "", error: expect.stringContaining(words) });
});
