import { expect, test } from "vitest";
import { colorClassifier } from "../../tflite/test/build-metadata.ts";
import { drop, plainPhoto, ready, rows, set, visit } from "./browser.ts";

/** Records the camera's tracks, and the frames that go to workers that start later. */
function watchCamera() {
  const seen = { tracks: [], following: 0, mostInFlight: 0 };
  const { mediaDevices } = navigator;
  const getUserMedia = mediaDevices.getUserMedia.bind(mediaDevices);
  mediaDevices.getUserMedia = async (wish) => {
    const stream = await getUserMedia(wish);
    seen.tracks.push(...stream.getTracks());
    return stream;
  };
  const pending = new Set();
  globalThis.Worker = class extends Worker {
    constructor(url, options) {
      super(url, options);
      // It must come before the page's listener, which sends the next frame.
      this.addEventListener("message", ({ data }) => pending.delete(data.id));
    }
    postMessage(message, transferred) {
      if (transferred?.[0] instanceof ImageBitmap) {
        seen.mostInFlight = Math.max(seen.mostInFlight, pending.add(message.id).size);
        if (message.argumentList[2].value) seen.following++;
      }
      super.postMessage(message, transferred);
    }
  };
  return seen;
}

test("the camera's frames are answered one at a time, and it is released when it stops", async (context) => {
  const { page } = await visit(context);
  const seen = await page.evaluateHandle(watchCamera);
  const states = () => seen.evaluate(({ tracks }) => tracks.map(({ readyState }) => readyState));
  const start = async () => {
    await page.getByText("Use the camera").click();
    await page.getByText("The camera is on.").waitFor();
  };
  await drop(page, { "colors.tflite": colorClassifier(), "red.png": await plainPhoto(page, "red") });

  await start();
  await page.waitForFunction(({ following }) => following > 2, seen);
  await page.selectOption("#fit", "Crop");
  await page.waitForSelector(".seen");
  // Chromium's fake camera shows a green picture.
  expect(await page.evaluate(() => document.querySelector("#result li").textContent)).toMatch(/^green/);
  expect(await page.innerText("#photo-name")).toBe("Camera");
  expect(await states()).toEqual(["live"]);
  await page.getByText("Stop the camera").click();
  await ready(page);
  expect(await states()).toEqual(["ended"]);
  expect((await rows(page, "result"))[0]).toBe("red 100.0%");
  expect(await page.innerText("#photo-name")).toBe("red.png");

  await start();
  await drop(page, { "blue.png": await plainPhoto(page, "#00f") });
  expect((await rows(page, "result"))[0]).toBe("blue 100.0%");

  await start();
  await seen.evaluate(({ tracks }) => tracks.at(-1).dispatchEvent(new Event("ended")));
  expect(await page.innerText("#problems")).toContain("disconnected");
  expect(await states()).toEqual(["ended", "ended", "ended"]);
  expect(await seen.evaluate(({ mostInFlight }) => mostInFlight)).toBe(1);
});

test("the model moves to the GPU, with its settings", async (context) => {
  const { page } = await visit(context);
  await drop(page, { "red.png": await plainPhoto(page, "red") });
  await set(page, "fit", "Letterbox");
  expect((await set(page, "device", "webgpu"))[0]).toBe("red 50.0%");
  expect(await page.innerText("#model")).toMatch(/Runs on\s+WebGPU/);
  expect(await rows(page, "times")).not.toEqual([]);
});

test("a refused camera and a missing GPU are explained, and the result stays", async (context) => {
  const { page } = await visit(context, { browser: "refusing" });
  const before = await rows(page, "result");
  expect(await set(page, "device", "webgpu")).toEqual(before);
  expect(await page.innerText("#device-problem")).toMatch(/^WebGPU is not available: .* runs on the CPU instead/);
  expect(await page.inputValue("#device")).toBe("wasm");

  await page.getByText("Use the camera").click();
  await page.getByText("permission was refused").waitFor();
  await ready(page);
  expect(await page.innerText("#camera")).toBe("Use the camera");
  expect(await rows(page, "result")).toEqual(before);
});
