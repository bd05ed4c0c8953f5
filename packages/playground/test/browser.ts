import { fileURLToPath } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { type PreviewServer, preview } from "vite";
import { afterAll, expect, onTestFinished } from "vitest";
import { findCommand, needCommand } from "../../kerngen/test/support/tools.ts";
import { colorClassifier } from "../../tflite/test/build-metadata.ts";

const FLAGS = {
  /** A camera, and a GPU in software. */
  equipped: ["--use-fake-ui-for-media-stream", "--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"],
  refusing: ["--use-fake-ui-for-media-stream=deny", "--disable-gpu"],
};

const browsers: Partial<Record<keyof typeof FLAGS, Browser>> = {};
let server: PreviewServer | undefined;
afterAll(() => Promise.all([...Object.values(browsers), server].map((own) => own?.close())));

export const ready = (page: Page) => page.waitForSelector('main[aria-busy="false"]');

/**
 * Opens the built page from a folder deep in a site. The test fails if the page throws.
 * Unless `withExample` is set, a classifier of colours stands in for the example's model, which is slower to load.
 */
export async function visit(context, { browser = "equipped", withExample = false, ...options } = {}) {
  needCommand(context, "chromium");
  server ??= await preview({
    configFile: false,
    root: fileURLToPath(new URL("..", import.meta.url)),
    base: "/some/folder/",
    appType: "mpa",
    preview: { host: "127.0.0.1", port: 0 },
  });
  const args = ["--use-fake-device-for-media-stream", ...FLAGS[browser]];
  browsers[browser] ??= await chromium.launch({ executablePath: findCommand("chromium"), args });
  const page: Page = await browsers[browser].newPage(options);
  if (!withExample) await page.route("**/*.tflite", (route) => route.fulfill({ body: Buffer.from(colorClassifier()) }));
  const [requests, errors, logged]: string[][] = [[], [], []];
  page.context().on("request", (request) => requests.push(request.url()));
  page.on("pageerror", ({ message }) => errors.push(message));
  page.on("console", (message) => logged.push(message.text()));
  // The first listener starts the interception of file dialogs, which nothing awaits: a key press could overtake it.
  page.on("filechooser", () => {});
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.goto(server.resolvedUrls.local[0]);
  await ready(page);
  return { page, requests, logged };
}

/** Drops files, given by name, without waiting for the result. A name that ends in .png is an image's. */
export function startDrop(page: Page, files: Record<string, Uint8Array>) {
  const listed = Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes).toString("base64")] as const);
  return page.evaluate((listed) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of listed) {
      const type = name.endsWith(".png") ? "image/png" : "";
      dataTransfer.items.add(new File([Uint8Array.from(atob(bytes), (sign) => sign.charCodeAt(0))], name, { type }));
    }
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, listed);
}

export async function drop(page: Page, files: Record<string, Uint8Array>) {
  await startDrop(page, files);
  await ready(page);
}

/** A PNG file of one colour. */
export async function plainPhoto(page: Page, color: string, width = 40, height = 20) {
  const bytes = await page.evaluate(
    async ({ color, width, height }) => {
      const context = new OffscreenCanvas(width, height).getContext("2d");
      context.fillStyle = color;
      context.fillRect(0, 0, width, height);
      return [...new Uint8Array(await (await context.canvas.convertToBlob()).arrayBuffer())];
    },
    { color, width, height },
  );
  return Uint8Array.from(bytes);
}

/** The text of each row in a part of the page, with single spaces. */
export const rows = async (page: Page, id: string) =>
  (await page.locator(`#${id} li`).allInnerTexts()).map((text) => text.replace(/\s+/g, " "));

/** Picks an option or types a text, and gives the result's rows. */
export async function set(page: Page, id: string, value: string) {
  const field = page.locator(`#${id}`);
  if (await field.evaluate((own) => own instanceof HTMLSelectElement)) await field.selectOption(value);
  else {
    await field.fill(value);
    await field.press("Enter");
  }
  await ready(page);
  return rows(page, "result");
}

/** Keeps the page's messages from its workers until the function that is returned is called. */
export async function holdWorkers(page: Page) {
  const release = await page.evaluateHandle(() => {
    const [{ postMessage }, held] = [Worker.prototype, []];
    Worker.prototype.postMessage = function (...message) {
      held.push(() => postMessage.apply(this, message));
    };
    return () => {
      Worker.prototype.postMessage = postMessage;
      for (const send of held) send();
    };
  });
  return () => release.evaluate((own) => own());
}

/** Where an element lies on the photo: its left, top, width and height, in whole percent. */
export function placeOf(page: Page, selector: string) {
  return page.locator(selector).evaluate((own) => {
    const photo = own.closest(".picture").querySelector("canvas").getBoundingClientRect();
    const { x, y, width, height } = own.getBoundingClientRect();
    const shares = [
      (x - photo.x) / photo.width,
      (y - photo.y) / photo.height,
      width / photo.width,
      height / photo.height,
    ];
    return shares.map((share) => Math.round(100 * share) + 0);
  });
}

/** The red, green and blue of a pixel in the result's first picture. */
export const colorAt = (page: Page, x: number, y: number) =>
  page.evaluate(
    ([x, y]) => [...document.querySelector("canvas").getContext("2d").getImageData(x, y, 1, 1).data.slice(0, 3)],
    [x, y],
  );
