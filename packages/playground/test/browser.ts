import { fileURLToPath } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { type PreviewServer, preview } from "vite";
import { afterAll, expect, onTestFinished } from "vitest";
import { findCommand, needCommand } from "../../kerngen/test/support/tools.ts";

let browser: Browser | undefined;
let server: PreviewServer | undefined;
afterAll(() => Promise.all([browser?.close(), server?.close()]));

export const ready = (page: Page) => page.waitForSelector('main[aria-busy="false"]');

/** Opens the built page from a folder deep in a site. The test fails if the page throws. */
export async function visit(context, options = {}) {
  needCommand(context, "chromium");
  server ??= await preview({
    configFile: false,
    root: fileURLToPath(new URL("..", import.meta.url)),
    base: "/some/folder/",
    appType: "mpa",
    preview: { host: "127.0.0.1", port: 0 },
  });
  browser ??= await chromium.launch({ executablePath: findCommand("chromium") });
  const page = await browser.newPage(options);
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
  const listed = Object.entries(files).map(([name, bytes]) => [name, Array.from(bytes)] as const);
  return page.evaluate((listed) => {
    const dataTransfer = new DataTransfer();
    for (const [name, bytes] of listed) {
      const type = name.endsWith(".png") ? "image/png" : "";
      dataTransfer.items.add(new File([Uint8Array.from(bytes)], name, { type }));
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
