import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { loadModel } from "kernlet";
import { afterAll, describe, expect, test } from "vitest";
import { externalAdder } from "../../onnx/test/build-model.ts";
import { failure } from "./models.ts";
import { errorOf, floats, PLACES, valuesOf } from "./places.ts";

const data = new Uint8Array(floats(0, 10, 20).buffer);
const fileFor = (location) => externalAdder(location, "rows", 4);
const sumOf = async (loading) => valuesOf((await loading).run(floats(1, 2)));

const root = mkdtempSync(join(tmpdir(), "kernlet-"));

/** A new folder with these files. A string is a link's target. */
function folderWith(files) {
  const folder = mkdtempSync(join(root, "case-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    if (typeof content === "string") symlinkSync(content, join(folder, name));
    else writeFileSync(join(folder, name), content);
  }
  return folder;
}

const served = {
  "/store/1": fileFor("sub/a b#.data"),
  "/models/sub/a%20b%23.data": data,
  "/models/up.onnx": fileFor("../x"),
};
const requested = [];
const server = createServer(({ url }, response) => {
  requested.push(url);
  if (url.startsWith("/models/model.onnx")) response.writeHead(302, { location: "/store/1" }).end();
  else response.writeHead(served[url] ? 200 : 404).end(served[url]);
}).listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${server.address().port}`;

afterAll(() => {
  server.close().closeAllConnections();
  rmSync(root, { recursive: true });
});

describe.each(PLACES)("%s, external data", (_, load) => {
  test("is found beside a path and a file URL", async () => {
    const path = join(folderWith({ "model.onnx": fileFor("./sub/w.data"), "sub/w.data": data }), "model.onnx");
    for (const source of [path, pathToFileURL(path)]) expect(await sumOf(load(source))).toEqual([11, 22]);
  });

  test("is found beside the URL that was asked for, and counts as progress", async () => {
    const reports = [];
    const onProgress = (report) => reports.push(report);
    expect(await sumOf(load(`${origin}/models/model.onnx?download=a/b`, { onProgress }))).toEqual([11, 22]);
    const total = served["/store/1"].length + data.length;
    expect(reports.at(-1)).toEqual({ loaded: total, total });
  });

  test("may be given as any source", async () => {
    const path = join(folderWith({ other: data }), "other");
    for (const w of [data, new Blob([data]), Promise.resolve(new Response(data)), path])
      expect(await sumOf(load(fileFor("./w"), { externalData: { w } }))).toEqual([11, 22]);
  });

  test("is asked for by name if the model has no folder", async () => {
    expect(await errorOf(() => load(fileFor("w.data")))).toMatch(/^LoadFailed: .*"w.data".*externalData/);
  });

  test("is given up when the signal says so", async () => {
    const controller = new AbortController();
    const file = fileFor("w");
    const onProgress = ({ loaded }) => loaded > file.length && controller.abort(new RangeError("enough"));
    const w = new Response(new ReadableStream({ start: (stream) => stream.enqueue(data.slice(0, 4)) }));
    await expect(load(file, { externalData: { w }, onProgress, signal: controller.signal })).rejects.toThrow("enough");
  });
});

test("given bytes are the caller's again once the model has loaded", async () => {
  const w = data.slice();
  const model = await loadModel(fileFor("w"), { externalData: { w } });
  w.fill(0);
  expect(await sumOf(model)).toEqual([11, 22]);
});

test.each([
  ["absent", {}, /^LoadFailed: .*"w".*ENOENT/],
  ["too short", { w: data.subarray(0, 11) }, /^InvalidModel: .*"w" has 11 bytes, but needs 12/],
  ["a folder", { "w/inner": data }, /^InvalidModel: .*no file within its folder/],
])("says so if the file is %s", async (_, files, message) => {
  expect(await failure(loadModel(join(folderWith({ model: fileFor("w"), ...files }), "model")))).toMatch(message);
});

test("refuses a list in place of externalData", async () => {
  expect(await failure(loadModel(fileFor("w"), { externalData: [{ path: "w", data }] }))).toMatch(/^InvalidArgument/);
});

describe("a location cannot leave the model's folder", () => {
  const outside = /^InvalidModel: .*no file within its folder/;
  const secret = join(folderWith({ secret: data }), "secret");

  test.each([
    ...["../secret", "sub/../../secret", "..", ".. /secret", "..\\secret", "C:secret", "%2e%2e/secret", "..%2Fsecret"],
    ...["w?secret", "w\0", "\t/secret", "", "."],
  ])("by %j", async (location) => {
    const folder = folderWith({ "inner/model": fileFor(location), "inner/sub/w": data, secret: data });
    expect(await failure(loadModel(join(folder, "inner/model")))).toMatch(outside);
  });

  test("by an absolute path or a URL", async () => {
    const url = `${origin}/models/sub/a%20b%23.data`;
    for (const location of [secret, pathToFileURL(secret).href, url, `${origin.slice("http:".length)}/store/1`])
      expect(await failure(loadModel(join(folderWith({ model: fileFor(location) }), "model")))).toMatch(outside);
  });

  test("on a server, which is not even asked", async () => {
    requested.length = 0;
    expect(await failure(loadModel(`${origin}/models/up.onnx`))).toMatch(outside);
    expect(requested).toEqual(["/models/up.onnx"]);
  });

  test.each([
    ["a file", "w", { "in/w": secret }],
    ["a folder", "sub/secret", { "in/sub": dirname(secret) }],
    ["a folder whose name starts like the model's", "w", { "in/w": "../inner/w", "inner/w": data }],
  ])("by a link to %s", async (_, location, files) => {
    const folder = folderWith({ "in/model": fileFor(location), ...files });
    expect(await failure(loadModel(join(folder, "in/model")))).toMatch(outside);
  });

  test("but links may stay inside, or lead to where the model's own does", async () => {
    const inside = folderWith({ model: fileFor("w"), w: "sub/real", "sub/real": data });
    const blobs = { "blobs/1": fileFor("w"), "blobs/2": data };
    const cache = folderWith({ ...blobs, "snapshots/a/model": "../../blobs/1", "snapshots/a/w": "../../blobs/2" });
    for (const path of [join(inside, "model"), join(cache, "snapshots/a/model")])
      expect(await sumOf(loadModel(path))).toEqual([11, 22]);
  });
});
