import { expect, test } from "vitest";
import { unaryOnnx } from "../../onnx/test/build-model.ts";
import { zip } from "../../tflite/test/build-metadata.ts";
import { colorAt, drop, placeOf, plainPhoto, rows, set, visit } from "./browser.ts";
import { constant, detector, giving, handLandmarks, palmDetector, yoloWithMasks } from "./models.ts";

const FRAME = 'svg rect[fill="none"]';

test("a box lies over its part of a large photo, with its label and score, above a stated threshold", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "detector.tflite": detector(), "wide.png": await plainPhoto(page, "gray", 3000, 1500) });
  expect(await rows(page, "result")).toEqual(["class 7 75.0%"]);
  expect(await page.innerText("#preparation")).toContain("assumed");
  expect(await page.innerText(".notes")).toMatch(/Scores below 0\.\d+ are left out/);
  expect(await placeOf(page, FRAME)).toEqual([95, 0, 5, 50]);
  expect(await page.textContent("svg text")).toBe("class 7 0.75");
  const [left, top, width] = await placeOf(page, "svg text");
  expect(top).toBeGreaterThanOrEqual(0);
  expect(left + width).toBeLessThanOrEqual(100);

  expect(await set(page, "threshold", "0,2")).toEqual(["class 7 75.0%", "class 1 25.0%"]);
  expect(await page.innerText(".notes")).toContain("Scores below 0.2 are left out");

  const markup = "</text><image href='x'/>&";
  await drop(page, { "labels.txt": Buffer.from(`${markup}\n`.repeat(8)) });
  expect(await page.locator("svg text").allTextContents()).toEqual([`${markup} 0.25`, `${markup} 0.75`]);
});

test("a crop dims what was cut off", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "wide.png": await plainPhoto(page, "gray") });
  expect(await page.locator(".seen").count()).toBe(0);
  await set(page, "fit", "Crop");
  expect(await placeOf(page, ".seen")).toEqual([25, 0, 50, 100]);
  expect(await page.innerText("figcaption")).toContain("cut off");
});

test("keypoints are drawn from a landmark model or a bundle, or the page says why not", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "hand.tflite": handLandmarks(0.25), "square.png": await plainPhoto(page, "gray", 320, 320) });
  expect(await page.innerText(".notes")).toContain("The model sees no hand: its score for one is 0.25");
  expect(await page.locator("svg path").count()).toBe(0);
  expect(await set(page, "threshold", "0.1")).toEqual(["right hand, 21 points 25.0%"]);
  expect(await placeOf(page, 'svg path[stroke="white"]')).toEqual(
    [19, 19, 63, 63].map((at) => expect.closeTo(at, -0.5)),
  );

  const models = { "hand.tflite": handLandmarks(0.75), "palm.tflite": palmDetector(), "extra.tflite": "unread" };
  await drop(page, { "HANDS.TASK": zip(models) });
  expect(await rows(page, "result")).toEqual(["right hand, 21 points 75.0%"]);
  expect(await page.innerText("#model")).toMatch(/Not run\s+extra.tflite.*palm.tflite.*hand.tflite/s);
  expect(await page.isDisabled("#family")).toBe(true);

  await drop(page, { "lone.task": zip({ "detector.tflite": detector() }) });
  expect(await rows(page, "result")).toEqual(["class 7 75.0%"]);
  await drop(page, { "none.task": zip({ "notes.txt": "" }) });
  expect(await page.innerText("#problems")).toContain("holds no .tflite or ONNX model");
});

test("a box's mask is tinted, and an ONNX model's picture is shown", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "yolo.tflite": yoloWithMasks(), "black.png": await plainPhoto(page, "#000", 64, 64) });
  expect(await rows(page, "result")).toEqual(["class 0 90.0%"]);
  expect(await colorAt(page, 16, 32)).not.toEqual([0, 0, 0]);
  expect(await colorAt(page, 56, 32)).toEqual([0, 0, 0]);

  await drop(page, { "root.onnx": unaryOnnx("Sqrt", [1, 3, 8, 8]), "rust.png": await plainPhoto(page, "#ff4000") });
  await set(page, "family", "image");
  expect(await page.innerText("#result")).toContain("this picture of 8 × 8");
  expect(await colorAt(page, 4, 4)).toEqual([255, 128, 0]);
});

test("outputs of no known family are explained, and read once the family is named", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "logit.tflite": giving([1, 4, 4, 3], constant([1, 1], [-Math.log(3)])) });
  expect(await page.innerText(".notes")).toMatch(/The output, float32\[1, 1\], is .*nothing is drawn/);
  expect(await rows(page, "result")).toEqual(["y0 float32 [1, 1] -1.099"]);
  await set(page, "family", "movenet");
  expect(await page.innerText(".notes")).toContain("not what the family movenet gives");
  expect(await set(page, "family", "score")).toEqual(["class 0 25.0%"]);
});
