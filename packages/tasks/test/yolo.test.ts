import { familyOf, quantize, recognize } from "kernlet";
import { describe, expect, test } from "vitest";
import { fake, paint, rounded, sparse } from "./fakes.ts";

const [INPUT, CELLS] = [[1, 64, 64, 3], 64 + 16 + 4];
/** Letterboxed, an input's pixel is two of its own, and its top lies 16 below the input's. */
const photo = paint(128, 64);
const box = { x: 44, y: 16, width: 40, height: 32 };
const about = (task, more = "") => ({
  "temp_meta.txt": `{'task': '${task}', 'stride': 32, ${more} 'names': {0: 'cat', 1: "it's a dog"}}`,
});
const columns = (length, lines) => sparse([1, length, CELLS], lines, { step: CELLS });
const found = async (model, options) => rounded((await recognize(model, photo, options)).detections);

describe("YOLOv8", () => {
  const lines = (unit) => ({
    3: [32 / unit, 32 / unit, 20 / unit, 16 / unit, 0.1, 0.9],
    4: [33 / unit, 32 / unit, 20 / unit, 16 / unit, 0.1, 0.8],
    5: [32 / unit, 32 / unit, 20 / unit, 16 / unit, 0.5, 0.1],
    6: [10 / unit, 30 / unit, 4 / unit, 4 / unit, 0.2, 0.1],
  });

  test.each([
    ["pixels", columns(6, lines(1))],
    ["fractions", columns(6, lines(64))],
    ["quantized fractions", quantize(columns(6, lines(64)), "int16", { scale: 1 / 1280, zeroPoint: -100 })],
  ])("gives the best of each class's overlapping boxes, from %s", async (_, table) => {
    expect(await found(fake(INPUT, [table], { properties: about("detect") }))).toMatchObject([
      { label: "it's a dog", score: 0.9, box },
      { label: "cat", score: 0.5, box },
    ]);
  });

  test("is known without metadata, gets grey bars, and says what it assumed", async () => {
    const [model, notes] = [fake(INPUT, [columns(84, { 0: [32, 32, 20, 16, 0, 0.7] })]), []];
    expect(await found(model, { onNote: ({ message }) => notes.push(message) })).toMatchObject([
      { label: "bicycle", box },
    ]);
    expect(model.seen[0][0]).toBeCloseTo(114 / 255);
    expect(notes.join("\n")).toMatch(/letterboxed to 64x64.*\n.*family yolo\n.*COCO's\n.*below 0.25/);
  });

  test.each([
    ["JSON", { "metadata.json": '{"stride": 32, "task": "detect", "names": {"0": "a", "1": "caf\\u00e9"}}' }],
    ["ONNX's properties", { stride: "32", task: "detect", names: "{0: 'a', 1: 'caf\\xe9'}", args: "{'half': False}" }],
  ])("has its names from %s", async (_, properties) => {
    expect((await found(fake(INPUT, [columns(6, lines(1))], { properties })))[0].label).toBe("café");
  });

  test("gives keypoints", async () => {
    const table = columns(12, { 0: [32, 32, 20, 16, 0.9, 0, 30, 20, 0.7, 34, 40, 0.1] });
    const [{ keypoints }] = await found(fake(INPUT, [table], { properties: about("pose", "'kpt_shape': [2, 3],") }));
    expect(keypoints).toEqual([
      { x: 60, y: 8, score: 0.7 },
      { x: 68, y: 48, score: 0.1 },
    ]);
  });

  test.each([
    ["nhwc", INPUT, sparse([1, 16, 16, 2], { [2 * (7 * 16 + 7) + 1]: [-9] }, { rest: 1 })],
    ["nchw", [1, 3, 64, 64], sparse([1, 2, 16, 16], { [256 + 7 * 16 + 7]: [-9] }, { rest: 1 })],
  ])("gives a box's part of its mask, in %s", async (_, input, prototypes) => {
    const table = columns(8, { 0: [32, 32, 16, 8, 0.9, 0, 0, -10] });
    const [{ mask }] = await found(fake(input, [prototypes, table], { properties: about("segment") }));
    expect(mask).toEqual({
      width: 4,
      height: 2,
      alpha: [0, 1, 0, 0, 0, 0, 0, 0],
      region: { x: 48, y: 24, width: 32, height: 16 },
    });
  });

  test("with turned boxes is not misread", async () => {
    expect(await recognize(fake(INPUT, [columns(7, lines(1))], { properties: about("obb") }), photo)).toBeUndefined();
  });
});

test.each([
  ["yolo-v5", sparse([1, 3 * CELLS, 7], { 14: [32, 32, 20, 16, 0.5, 0.2, 0.8], 21: [9, 30, 4, 4, 0.2, 1, 0] })],
  ["yolo-end-to-end", sparse([1, 300, 6], { 0: [22, 24, 42, 40, 0.4, 1] })],
  // The second cell of the second row at stride 16.
  ["yolox", sparse([1, CELLS, 7], { [7 * (64 + 5)]: [1, 1, Math.log(20 / 16), 0, 0.5, 0.2, 0.8] })],
])("%s is known by its structure", async (family, table) => {
  const model = fake(INPUT, [table]);
  expect(familyOf(model)).toBe(family);
  expect(await found(model)).toMatchObject([{ index: 1, score: 0.4, box }]);
});

test("YOLOX gets plain bytes with blue first", async () => {
  const model = fake(INPUT, [sparse([1, CELLS, 7])]);
  await recognize(
    model,
    paint(4, 4, () => [10, 20, 30, 255]),
  );
  expect(rounded(model.seen[0].subarray(0, 3))).toEqual([30, 20, 10]);
});
