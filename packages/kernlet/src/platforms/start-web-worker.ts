// This has a file to itself so that a worker's own script, which imports the platform, does not refer to itself.
import type { StartWorker, Workers } from "../worker/connection.ts";

function starter(script: string, create: () => Worker): StartWorker {
  const notLoaded = `did not start: Kernlet's ${script} must be bundled or served beside it, and the page's policy must allow it`;
  return (onReply, onEnd) => {
    const worker = create();
    worker.addEventListener("message", ({ data }) => onReply(data));
    worker.addEventListener("messageerror", () => onEnd("sent an answer that cannot be read"));
    worker.addEventListener("error", ({ message }) => onEnd(message ? `failed: ${message}` : notLoaded));
    return worker;
  };
}

/**
 * Each format has a script without WebGPU and one with it, since Vite makes one file of all that a worker imports.
 * Bundlers find them by this very form.
 */
const SCRIPTS = {
  tflite: [
    /* @__PURE__ */ starter(
      "web-worker.js",
      () => new Worker(new URL("./web-worker.js", import.meta.url), { type: "module" }),
    ),
    /* @__PURE__ */ starter(
      "web-worker-webgpu.js",
      () => new Worker(new URL("./web-worker-webgpu.js", import.meta.url), { type: "module" }),
    ),
  ],
  onnx: [
    /* @__PURE__ */ starter(
      "web-worker-onnx.js",
      () => new Worker(new URL("./web-worker-onnx.js", import.meta.url), { type: "module" }),
    ),
    /* @__PURE__ */ starter(
      "web-worker-onnx-webgpu.js",
      () => new Worker(new URL("./web-worker-onnx-webgpu.js", import.meta.url), { type: "module" }),
    ),
  ],
};

export const webWorkers: Workers = (format, withDevices) => format && SCRIPTS[format][Number(withDevices)];
