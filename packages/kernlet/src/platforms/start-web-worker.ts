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

/** Each format has a script, since Vite makes one file of all that a worker imports. Bundlers find them by this very form. */
export const webWorkers: Workers = {
  tflite: /* @__PURE__ */ starter(
    "web-worker.js",
    () => new Worker(new URL("./web-worker.js", import.meta.url), { type: "module" }),
  ),
  onnx: /* @__PURE__ */ starter(
    "web-worker-onnx.js",
    () => new Worker(new URL("./web-worker-onnx.js", import.meta.url), { type: "module" }),
  ),
};
