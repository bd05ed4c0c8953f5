import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { buildMetadata, colorClassifier, image, withMetadata, zip } from "../../tflite/test/build-metadata.ts";
import { buildModel } from "../../tflite/test/build-model.ts";
import { drop, holdWorkers, plainPhoto, ready, rows, set, startDrop, visit } from "./browser.ts";
import { constant, giving, single } from "./models.ts";

test("it opens with the person in the example tinted, and times every operator", async (context) => {
  const { page } = await visit(context, { withExample: true });
  expect(await page.innerText("header")).toMatch(/Kernlet is a JavaScript library.*Need a model\?/s);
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
  expect(await page.innerText("#times")).toMatch(/Load\s+[\d.]+ [mµ]s.*Later runs\s+[\d.]+ [mµ]s/s);
  // A count beside an operator would be that of its kernels, which is not how often the model has it.
  expect(await rows(page, "times")).toContainEqual(expect.stringMatching(/^CONV_2D [\d.]+ [mµ]s · /));
});

test("a dropped model and photo give top labels, which follow the preprocessing", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "green.png": await plainPhoto(page, "#0f0"), "COLORS.TFLITE": colorClassifier() });
  expect(await rows(page, "result")).toEqual(["green 100.0%", "red 0.0%", "blue 0.0%"]);
  expect(await page.innerText("#model")).toContain("Apache-2.0");
  expect(await page.innerText("#preparation")).toContain("from the metadata");

  expect(await set(page, "fit", "Letterbox")).toEqual(["green 50.0%", "red 0.0%", "blue 0.0%"]);
  expect(await set(page, "range", "−1 to 1")).toEqual(["green 0", "red -1", "blue -1"]);
  expect(await set(page, "range", "Default")).toContain("green 50.0%");
});

test("a wrong field gets its message beside it, and the result stays", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "green.png": await plainPhoto(page, "#0f0") });
  const before = await set(page, "std", "510");
  expect(before[0]).toBe("green 50.0%");
  for (const [id, wrong, message, right] of [
    ["mean", "abc", "Give one number", "0"],
    ["mean", "1, 2", "Give one number", "0"],
    ["std", "0", "cannot be 0", "510"],
    ["threshold", "50", "from 0 to 1", ""],
  ]) {
    expect(await set(page, id, wrong)).toEqual(before);
    expect(await page.innerText(`#${id}-problem`)).toContain(message);
    expect(await page.getAttribute(`#${id}`, "aria-invalid")).toBe("true");
    expect(await page.innerText("#problems")).toBe("");
    await set(page, id, right);
    expect(await page.innerText(`#${id}-problem`)).toBe("");
  }

  await drop(page, { "grey.tflite": giving([1, 4, 4, 1], constant([1, 2], [0.25, 0.75])) });
  expect(await set(page, "range", "ImageNet")).toEqual(["class 1 75.0%", "class 0 25.0%"]);
  expect(await page.innerText("#range-problem")).toContain("this model takes grey");
  expect(await page.innerText("#problems")).toBe("");
});

test("while a model loads, a new photo has no old answer, and a fit that is chosen is kept", async (context) => {
  const { page } = await visit(context);
  await set(page, "threshold", "0.9");
  const release = await holdWorkers(page);
  await startDrop(page, { "colors.tflite": colorClassifier(), "red.png": await plainPhoto(page, "red") });
  await page.getByText("red.png").waitFor();
  expect(await page.innerHTML("#result")).toBe("");
  await page.selectOption("#fit", "Letterbox");
  await release();
  await ready(page);
  // The threshold was for the model before.
  expect(await rows(page, "result")).toEqual(["red 50.0%", "green 0.0%", "blue 0.0%"]);
});

test("a labels file works as people save it, or its message names the cause", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "blue.png": await plainPhoto(page, "#00f") });
  for (const [name, bytes] of Object.entries({
    "WINDOWS.TXT": Buffer.from("\ufeffrouge\r\nvert\r\nbleuté\r\n\r\n \r\n"),
    "unicode.txt": Buffer.from("\ufeffrouge\r\nvert\r\nbleuté", "utf16le"),
    "ansi.names": Buffer.from("rouge\rvert\rbleuté", "latin1"),
  })) {
    await drop(page, { [name]: bytes });
    expect(await page.innerText("#labels-name")).toBe(name);
    expect(await page.locator("#result li span:first-child").allTextContents()).toEqual(["bleuté", "rouge", "vert"]);
  }
  for (const [name, text, cause] of [
    ["empty.txt", "\r\n", "empty"],
    ["labels.json", '["a", "b", "c"]', "JSON"],
    ["binary.txt", "a\0b", "not text"],
  ]) {
    await drop(page, { [name]: Buffer.from(text) });
    expect(await page.innerText("#problems")).toContain(`${name} cannot be read as labels: it is ${cause}`);
    expect((await rows(page, "result"))[0]).toBe("bleuté 100.0%");
  }
  await drop(page, { "short.txt": Buffer.from("a\nb") });
  expect(await page.innerText("#result")).toContain("There are 2 labels, and the model tells 3 classes apart");
  await page.getByText("Remove the labels").click();
  await ready(page);
  expect((await rows(page, "result"))[0]).toBe("blue 100.0%");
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
  expect(await rows(page, "times")).toEqual([expect.stringMatching(/^EXP (?!0[.0]* [mµ]s)/)]);
  expect(await page.isDisabled("#fit")).toBe(true);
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
  for (const place of ["in", "about", "label", "file"]) expect(text).toContain(place + markup.slice(0, 90));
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
