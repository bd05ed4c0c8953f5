import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { buildMetadata, colorClassifier, image, withMetadata, zip } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { drop, plainPhoto, ready, rows, startDrop, visit } from "./browser.ts";

const constant = (name, shape, values) => ({ name, shape, data: Float32Array.from(values) });

/** A model of one operator from `x` to `y`. */
function single(operator, shape = [3], [x, y] = ["x", "y"]) {
  const tensors = [x, y].map((name) => ({ name, shape }));
  return {
    subgraphs: [{ tensors, operators: [{ name: operator, inputs: [0], outputs: [1] }], inputs: [0], outputs: [1] }],
  };
}

test("it opens with the person in the example tinted, and times every operator", async (context) => {
  const { page } = await visit(context);
  const foreground = (await rows(page, "result")).find((row) => !row.startsWith("background"));
  expect(Number(foreground.match(/([\d.]+)%/)[1])).toSatisfy((percent) => percent > 35 && percent < 65);
  const isTinted = await page.evaluate(async () => {
    const url = performance.getEntriesByType("resource").find(({ name }) => name.endsWith(".png")).name;
    const original = new OffscreenCanvas(512, 512).getContext("2d");
    original.drawImage(await createImageBitmap(await (await fetch(url)).blob()), 0, 0);
    const shown = document.querySelector("canvas").getContext("2d");
    const differs = (x, y) => `${original.getImageData(x, y, 1, 1).data}` !== `${shown.getImageData(x, y, 1, 1).data}`;
    return { face: differs(225, 120), corner: differs(500, 10) };
  });
  expect(isTinted).toEqual({ face: true, corner: false });
  expect((await rows(page, "model"))[0]).toContain("float32 [1, 256, 256, 3]");
  const shares = (await rows(page, "times")).map((row) => Number(row.match(/([\d.]+)%$/)[1]));
  expect(shares.reduce((a, b) => a + b)).toBeCloseTo(100, -0.5);
  expect(await page.innerText("#times")).toMatch(/Load\s+[\d.]+ ms.*Later runs\s+[\d.]+ ms.*DEPTHWISE_CONV_2D/s);
});

test("a dropped model and photo give top labels, which follow the preprocessing", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "green.png": await plainPhoto(page, "#0f0"), "COLORS.TFLITE": colorClassifier() });
  expect(await rows(page, "result")).toEqual(["green 100.0%", "red 0.0%", "blue 0.0%"]);
  expect(await page.innerText("#model")).toContain("Apache-2.0");
  expect(await page.innerText("#preparation")).toContain("from the model's metadata");

  const after = async (change) => {
    await change;
    await ready(page);
    return (await rows(page, "result")).slice(0, 2);
  };
  expect(await after(page.selectOption("#fit", "letterbox"))).toEqual(["green 50.0%", "red 0.0%"]);
  expect(await after(page.selectOption("#range", "−1 to 1"))).toEqual(["green 0", "red -1"]);
  await page.fill("#std", "none");
  expect(await after(page.press("#std", "Enter"))).toEqual([]);
  expect(await page.innerText("#problems")).toContain("mean and std must be");
  expect(await after(page.selectOption("#range", "Default"))).toEqual(["green 50.0%", "red 0.0%"]);
  expect(await page.innerText("#problems")).toBe("");
});

test("a range that a quantized input cannot hold gets a warning", async (context) => {
  const { page } = await visit(context);
  const tensors = [
    { name: "x", type: "uint8", shape: [1, 4, 4, 3], quantization: { scale: [1 / 128], zeroPoint: [128] } },
  ];
  await drop(page, { "bytes.tflite": buildModel({ subgraphs: [{ tensors, inputs: [0], outputs: [0] }] }) });
  expect(await page.innerText("#preparation")).not.toContain("clipped");
  await page.selectOption("#range", "0 to 255");
  await ready(page);
  expect(await page.innerText("#preparation .warning")).toContain("99% of the range from black to white is clipped");
});

test("a detector's box lies over its part of a large photo", async (context) => {
  const { page } = await visit(context);
  const tensors = [
    { name: "photo", shape: [1, 4, 4, 3] },
    constant("boxes", [1, 2, 4], [0.25, 0.5, 0.75, 0.75, 0, 0, 1, 1]),
    constant("classes", [1, 2], [7, 1]),
    constant("scores", [1, 2], [0.75, 0.25]),
    constant("count", [1], [2]),
  ];
  const detector = buildModel({ subgraphs: [{ tensors, operators: [], inputs: [0], outputs: [1, 2, 3, 4] }] });
  await drop(page, { "detector.tflite": detector, "wide.png": await plainPhoto(page, "gray", 3000, 1500) });
  expect(await rows(page, "result")).toEqual(["class 7 75.0%"]);
  expect(await page.innerText("#preparation")).toContain("assumed");
  const [photo, box] = await Promise.all(["canvas", ".box"].map((selector) => page.locator(selector).boundingBox()));
  expect(box.x - photo.x).toBeCloseTo(photo.width / 2, 0);
  expect(box.y - photo.y).toBeCloseTo(photo.height / 4, 0);
  expect(box.width).toBeCloseTo(photo.width / 4, 0);
  expect(box.height).toBeCloseTo(photo.height / 2, 0);
});

test("a model that takes no image is picked by keyboard, and shows its ports and profile", async (context) => {
  const { page } = await visit(context);
  const chooser = page.waitForEvent("filechooser");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Space");
  const buffer = Buffer.from(buildModel(single("EXP", [1, 9, 2, 1])));
  await (await chooser).setFiles({ name: "exp.tflite", mimeType: "application/octet-stream", buffer });
  await page.getByText("exp.tflite").waitFor();
  await ready(page);
  expect(await rows(page, "model")).toEqual(["x float32 [1, 9, 2, 1]", "y float32 [1, 9, 2, 1]"]);
  expect(await rows(page, "result")).toEqual(["y float32 [1, 9, 2, 1] from 1 to 1, mean 1 1, 1, 1, 1, 1, …"]);
  expect(await rows(page, "times")).toEqual([expect.stringMatching(/^EXP /)]);
  expect(await page.isVisible("#preprocessing")).toBe(false);
});

test("a bad file gives its message, and loses nothing", async (context) => {
  const { page } = await visit(context);
  const before = await rows(page, "result");
  for (const [name, bytes, message] of [
    ["empty.tflite", new Uint8Array(), /^empty.tflite cannot be loaded: \w/],
    ["cut.tflite", buildModel(single("EXP")).subarray(0, 60), /^cut.tflite cannot be loaded: \w/],
    ["custom.tflite", buildModel(single("custom:Mystery")), /^custom.tflite cannot be loaded: .*Mystery/s],
    ["text.png", Buffer.from("no picture"), /^text.png cannot be opened: .*image$/],
  ] as const) {
    await drop(page, { [name]: bytes });
    expect(await page.getByRole("alert").innerText()).toMatch(message);
    expect(await rows(page, "result")).toEqual(before);
  }
  await drop(page, { "colors.tflite": colorClassifier(), "blue.png": await plainPhoto(page, "#00f") });
  expect(await page.innerText("#problems")).toBe("");
  expect((await rows(page, "result"))[0]).toBe("blue 100.0%");
});

test("the model that was dropped last is shown, and only its worker is left", async (context) => {
  const { page } = await visit(context);
  for (const operator of ["EXP", "ABS", "COS"]) await startDrop(page, { [operator]: buildModel(single(operator)) });
  await ready(page);
  expect(await rows(page, "times")).toEqual([expect.stringMatching(/^COS /)]);
  expect(await page.innerText("#problems")).toBe("");
  await expect.poll(() => page.workers().length, { timeout: 30_000 }).toBe(1);
});

test("hostile names stay text, and fit a phone", async (context) => {
  const { page } = await visit(context, { viewport: { width: 360, height: 700 } });
  const markup = `</b><img src=x onerror="alert(1)">${"W".repeat(200)}`;
  const model = withMetadata(
    single("ABS", [1, 2, 2, 3], [`in${markup}`, "__proto__"]),
    buildMetadata([{ content: image, description: `about${markup}` }], [{ files: { "labels.txt": 2 } }]),
    zip({ "labels.txt": ["a", "b", "c"].map((first) => `label${markup}${first}`).join("\n") }),
  );
  await drop(page, { [`file${markup}`]: model });
  await drop(page, { bad: buildModel(single(`custom:<img src=x>`)) });
  const text = await page.textContent("body");
  for (const place of ["in", "about", "label", "file"]) expect(text).toContain(place + markup);
  expect(text).toContain("__proto__");
  expect(await page.innerText("#problems")).toContain("<img src=x>");
  expect(await page.locator("img").count()).toBe(0);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("it requests only its own files, and the policy stops the page and the worker from reaching others", async (context) => {
  const { page, requests, logged } = await visit(context);
  const isOwn = (url) => url.startsWith(page.url()) || url.startsWith("blob:");
  expect(requests.filter((url) => !isOwn(url))).toEqual([]);
  expect(requests).toContainEqual(expect.stringMatching(/\.tflite$/));
  requests.length = 0;
  await drop(page, { "colors.tflite": colorClassifier(), "red.png": await plainPhoto(page, "red") });
  expect(requests.filter((url) => !url.startsWith("blob:"))).toEqual([]);
  // The browser logs whatever the policy blocks.
  expect(logged).toEqual([]);

  let arrived = 0;
  const other = createServer((_, response) => response.end(String(++arrived))).listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  const send = (url) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "sent",
      () => "blocked",
    );
  const url = `http://127.0.0.1:${other.address().port}/`;
  expect(await page.evaluate(send, url)).toBe("blocked");
  expect(await page.workers().at(-1).evaluate(send, url)).toBe("blocked");
  expect(arrived).toBe(0);
  expect(await send(url)).toBe("sent");
});
