import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { BUILD_FILES } from "../runtimes/litert-builds.ts";
import { liteRtFile } from "../runtimes/litert-node.ts";

type Resource = readonly [type: string, body: string | Uint8Array];

/** They allow shared memory, and give the page a 5 µs timer. */
const ISOLATION = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };

/** No peer may report its use to its makers. */
const NO_OTHER_HOSTS = { "content-security-policy": "connect-src 'self' blob: data:" };

/** Its builds for WebAssembly and for WebGPU. */
const ONNX_RUNTIME_FILES = [
  ...["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"],
  ...["ort.webgpu.min.mjs", "ort-wasm-simd-threaded.asyncify.mjs", "ort-wasm-simd-threaded.asyncify.wasm"],
];

async function bundle(specifier: string): Promise<Uint8Array> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(import.meta.resolve(specifier))],
    bundle: true,
    format: "esm",
    platform: "browser",
    // Resolve packages as a user's bundler would, not through the workspace's paths to the sources.
    tsconfigRaw: {},
    write: false,
  });
  return outputFiles[0].contents;
}

/** Serves the benchmark's page, cross-origin isolated, on a free port of 127.0.0.1. */
export async function servePage(): Promise<Server> {
  const resources = new Map<string | undefined, Resource>([
    ["/", ["text/html", "<!doctype html><title>Kernlet benchmark</title>"]],
    ["/page.js", ["text/javascript", await bundle("@kernlet/bench/page")]],
    ["/video-page.js", ["text/javascript", await bundle("@kernlet/bench/video-page")]],
    ["/litert/api.js", ["text/javascript", await bundle("@litertjs/core")]],
  ]);
  for (const name of Object.values(BUILD_FILES)) {
    resources.set(`/litert/${name}.js`, ["text/javascript", readFileSync(liteRtFile(`${name}.js`))]);
    resources.set(`/litert/${name}.wasm`, ["application/wasm", readFileSync(liteRtFile(`${name}.wasm`))]);
  }
  for (const name of ONNX_RUNTIME_FILES) {
    const type = name.endsWith(".wasm") ? "application/wasm" : "text/javascript";
    resources.set(`/onnxruntime/${name}`, [type, readFileSync(new URL(name, import.meta.resolve("onnxruntime-web")))]);
  }
  for (const [extension, type] of Object.entries({ js: "text/javascript", wasm: "application/wasm" })) {
    const name = `vision_wasm_internal.${extension}`;
    resources.set(`/mediapipe/${name}`, [
      type,
      readFileSync(new URL(`wasm/${name}`, import.meta.resolve("@mediapipe/tasks-vision"))),
    ]);
  }
  const server = createServer((request, response) => {
    const [type, body] = resources.get(request.url) ?? [];
    if (type) response.writeHead(200, { "content-type": type, ...ISOLATION, ...NO_OTHER_HOSTS }).end(body);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}
