import { readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Platform } from "../load.ts";
import { download, unreadable } from "../source.ts";

/** Node, and hosts that offer its modules. */
export const nodePlatform: Platform = {
  async read(source) {
    const isUrl = typeof source === "string" && /^(https?|file|data|blob):/i.test(source) && URL.canParse(source);
    const place = isUrl ? new URL(source) : source;
    if (typeof place !== "string" && !(place instanceof URL && place.protocol === "file:")) return download(place);
    try {
      return await readFile(place);
    } catch (error) {
      throw unreadable(source, error);
    }
  },
  mostThreads: availableParallelism,
  spawnWorker(source, onReady, onEnd) {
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
