import { download } from "../files/download.ts";
import type { ReadSource } from "../files/source.ts";
import type { StartWorker } from "../worker/connection.ts";
import { builtin } from "./builtin.ts";
import { openOnDisk, readFromDisk } from "./disk.ts";
import type { Platform } from "./platform.ts";

export const readInNode: ReadSource = (source, options, mostBytes) => {
  const isUrl = typeof source === "string" && /^(https?|file|data|blob):/i.test(source) && URL.canParse(source);
  const place = isUrl ? new URL(source) : source;
  const isOnDisk = typeof place === "string" || (place instanceof URL && place.protocol === "file:");
  return isOnDisk ? readFromDisk(place, options, mostBytes) : download(place, options);
};

/** Node, and hosts that offer its modules. */
export const nodePlatform: Platform = {
  open: openOnDisk,
  mostThreads: () => (typeof SharedArrayBuffer === "function" ? builtin("node:os").availableParallelism() : 1),
  spawnWorker(source, onReady, onEnd) {
    const { Worker } = builtin("node:worker_threads");
    const program = `import { parentPort } from "node:worker_threads"; (${source})(parentPort);`;
    // The main thread's flags, such as loaders to import, would only slow the worker down or break it.
    const worker = new Worker(new URL(`data:text/javascript,${encodeURIComponent(program)}`), { execArgv: [] });
    return worker
      .on("error", onEnd)
      .on("exit", onEnd)
      .once("message", () => {
        worker.unref();
        onReady();
      });
  },
};

export const startNodeWorker: StartWorker = (onReply, onEnd) => {
  const { Worker } = builtin("node:worker_threads");
  return new Worker(new URL("./node-worker.js", import.meta.url), { execArgv: [] })
    .on("message", onReply)
    .on("messageerror", () => onEnd("sent an answer that cannot be read"))
    .on("error", (error) => onEnd(`failed: ${error.message}`))
    .on("exit", () => onEnd("has ended"));
};
