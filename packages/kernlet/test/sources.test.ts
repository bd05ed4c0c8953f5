import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { loadModel } from "kernlet";
import { afterAll, describe, expect, test } from "vitest";
import { loadModel as loadOnWeb } from "../src/index.ts";
import { adder, apply, failure } from "./models.ts";

const file = adder();
const folder = mkdtempSync(join(tmpdir(), "kernlet-"));
const path = join(folder, "a #1 100%.TFLITE");
writeFileSync(path, file);

const server = createServer(({ url }, response) => {
  if (url === "/model") response.end(file);
  else if (url === "/moved") response.writeHead(302, { location: "/model" }).end();
  else if (url === "/login") response.end("<html>Sign in</html>");
  else if (url === "/dropped") response.destroy();
  else if (url === "/cut") {
    response.writeHead(200, { "content-length": file.length }).write(file.slice(0, 50), () => response.destroy());
  } else response.writeHead(404).end("<html>Not found</html>");
}).listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${server.address().port}`;

afterAll(() => {
  server.close().closeAllConnections();
  rmSync(folder, { recursive: true });
});

function atOffset(offset, Memory = ArrayBuffer) {
  const memory = new Memory(file.length + offset + 5);
  new Uint8Array(memory).fill(255).set(file, offset);
  return Buffer.from(memory, offset, file.length);
}

function detached() {
  const { buffer } = file.slice();
  structuredClone(buffer, { transfer: [buffer] });
  return buffer;
}

async function used(response) {
  await response.arrayBuffer();
  return response;
}

describe.each([
  ["in Node", loadModel],
  ["on the web", loadOnWeb],
])("%s", (_, load) => {
  test.each([
    ["a Uint8Array", () => file],
    ["an ArrayBuffer", () => file.slice().buffer],
    ["a DataView", () => new DataView(atOffset(3).buffer, 3, file.length)],
    ["a Buffer at an odd offset", () => atOffset(1)],
    ["shared memory", () => atOffset(2, SharedArrayBuffer)],
    ["a Blob", () => new Blob([file])],
    ["a Response", () => new Response(file)],
    ["a promise of a Response", () => fetch(`${origin}/model`)],
    ["a URL", () => new URL("/model", origin)],
    ["a URL as text, with a redirect", () => `${origin}/moved`],
    ["a data URL", () => `data:application/octet-stream;base64,${Buffer.from(file).toString("base64")}`],
  ])("loads %s", async (_, source) => {
    expect(apply(await load(source()))).toEqual([11, 22]);
  });

  test.each([
    ["a missing page", () => `${origin}/absent`, /^LoadFailed: .*HTTP 404.*\/absent/],
    ["a failed Response", () => new Response(file, { status: 503 }), /^LoadFailed: .*HTTP 503/],
    ["a page in place of the model", () => `${origin}/login`, /^InvalidModel: .*HTML/],
    ["a dropped connection", () => `${origin}/dropped`, /^LoadFailed: .*\/dropped.*closed/],
    ["a body that breaks off", () => `${origin}/cut`, /^LoadFailed: .*\/cut/],
    ["a Response that was read", () => used(new Response(file)), /^LoadFailed/],
    ["a rejected promise", () => Promise.reject(new Error("offline")), /^LoadFailed: .*offline/],
    ["a detached buffer", detached, /^InvalidModel: .*empty/],
    ...[undefined, null, 7, {}, [1, 2]].map((value) => [
      JSON.stringify(value),
      () => value,
      /^InvalidArgument: .*bytes/,
    ]),
  ])("refuses %s", async (_, source, message) => {
    expect(await failure(load(source()))).toMatch(message);
  });
});

test.each([
  ["a path", path],
  ["a relative path", relative(".", path)],
  ["a file URL", pathToFileURL(path)],
  ["a file URL as text", pathToFileURL(path).href],
])("loads %s in Node", async (_, source) => {
  expect(apply(await loadModel(source))).toEqual([11, 22]);
});

test("names a path that cannot be read", async () => {
  expect(await failure(loadModel(join(folder, "absent.tflite")))).toMatch(/^LoadFailed: .*absent\.tflite.*ENOENT/);
  expect(await failure(loadModel(folder))).toMatch(/^LoadFailed: .*EISDIR/);
});

test.each([1, -1])("leaves the caller's bytes alone, and free to change, with %i rows", async (rows) => {
  const bytes = Buffer.from(adder([10, 20], rows));
  expect(apply(await loadModel(bytes))).toEqual([11, 22]);
  expect(bytes).toEqual(Buffer.from(adder([10, 20], rows)));
  const loading = loadModel(bytes);
  bytes.fill(0);
  expect(apply(await loading)).toEqual([11, 22]);
});
