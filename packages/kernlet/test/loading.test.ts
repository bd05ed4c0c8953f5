import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { gzipSync } from "node:zlib";
import { loadModel } from "kernlet";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import { adder, apply, denseLayer, failure } from "./models.ts";

const file = denseLayer();
const size = file.length;

/** The response that has been sent its first 1000 bytes only. */
let held: ServerResponse;
const server = createServer(({ url }, response) => {
  if (url === "/gzip") {
    const body = gzipSync(file);
    return response.writeHead(200, { "content-encoding": "gzip", "content-length": body.length }).end(body);
  }
  held = response.writeHead(200, url === "/sized" ? { "content-length": size } : {});
  held.write(file.subarray(0, 1000));
}).listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${server.address().port}`;
afterAll(() => server.close().closeAllConnections());

async function reportsOf(source) {
  const reports = [];
  const onProgress = (report) => reports.push(report) && report.loaded === 1000 && held.end(file.subarray(1000));
  expect((await loadModel(source, { onProgress })).inputs[0].shape).toEqual([128, 128]);
  return reports;
}

describe("onProgress", () => {
  test.each([
    ["/sized", size],
    ["/chunked", undefined],
  ])("follows %s as it arrives", async (path, total) => {
    const reports = await reportsOf(origin + path);
    expect([reports[0], reports.at(-1)]).toEqual([
      { loaded: 1000, total },
      { loaded: size, total: size },
    ]);
  });

  test("does not take a compressed length for the total", async () => {
    const reports = await reportsOf(`${origin}/gzip`);
    expect([...new Set(reports.map(({ total }) => total))]).toEqual([undefined, size]);
  });

  test.each([file, new Blob([file])])("is called once for a source in memory", async (source) => {
    expect(await reportsOf(source)).toEqual([{ loaded: size, total: size }]);
  });

  test("ends the load with its own error if it throws", async () => {
    const error = new Error("no room");
    const onProgress = () => {
      throw error;
    };
    await expect(loadModel(`${origin}/sized`, { onProgress })).rejects.toBe(error);
  });
});

describe("signal", () => {
  const reason = new Error("the user left");

  test.each([file, "absent.tflite"])("that is aborted already rejects with its reason", async (source) => {
    await expect(loadModel(source, { signal: AbortSignal.abort(reason) })).rejects.toBe(reason);
  });

  test.each([
    ["a URL", () => `${origin}/sized`],
    ["a Response", () => fetch(`${origin}/sized`)],
  ])("ends the download of %s", async (_, source) => {
    const controller = new AbortController();
    let closed: Promise<unknown> | undefined;
    const onProgress = () => {
      closed = once(held, "close");
      controller.abort(reason);
    };
    await expect(loadModel(source(), { signal: controller.signal, onProgress })).rejects.toBe(reason);
    await closed;
  });

  test("ends the wait for a Response that never comes", async () => {
    const loading = loadModel(new Promise(() => {}), { signal: AbortSignal.timeout(1) });
    await expect(loading).rejects.toMatchObject({ name: "TimeoutError" });
  });

  test("leaves a loaded model alone", async () => {
    const controller = new AbortController();
    const model = await loadModel(new Response(adder()), { signal: controller.signal });
    controller.abort();
    expect(apply(model)).toEqual([11, 22]);
  });
});

test.each([{ signal: new AbortController() }, { onProgress: "log" }])("refuses the option %o", async (options) => {
  expect(await failure(loadModel(file, options))).toMatch(`InvalidArgument: ${Object.keys(options)} must be`);
});

describe("a host without WebAssembly", () => {
  afterEach(() => vi.unstubAllGlobals());

  test("is named as the cause", async () => {
    vi.stubGlobal("WebAssembly", undefined);
    expect(await failure(loadModel(file))).toMatch(/^CompileRefused: .*no WebAssembly/);
  });
});
