import type { StartWorker } from "../worker/connection.ts";

const NOT_LOADED =
  "did not start: Kernlet's web-worker.js must be bundled or served beside it, and the page's policy must allow it";

/** It has a file to itself so that the worker's own script, which imports the platform, does not refer to itself. */
export const startWebWorker: StartWorker = (onReply, onEnd) => {
  // Bundlers find the script by this very form.
  const worker = new Worker(new URL("./web-worker.js", import.meta.url), { type: "module" });
  worker.addEventListener("message", ({ data }) => onReply(data));
  worker.addEventListener("messageerror", () => onEnd("sent an answer that cannot be read"));
  worker.addEventListener("error", ({ message }) => onEnd(message ? `failed: ${message}` : NOT_LOADED));
  return worker;
};
