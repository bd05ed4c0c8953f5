import { createRequire } from "node:module";
import { download } from "../download.ts";
import type { Platform } from "../load.ts";
import { reading, reportWhole } from "../source.ts";
import type { StartWorker } from "../worker/connection.ts";

interface Builtins {
  "node:fs/promises": typeof import("node:fs/promises");
  "node:os": typeof import("node:os");
  "node:worker_threads": typeof import("node:worker_threads");
}

/** Loads a module of Node's when it is first needed. Importing them all would take longer than importing Kernlet. */
function builtin<Name extends keyof Builtins>(name: Name): Builtins[Name] {
  return createRequire(process.execPath)(name);
}

/** Node, and hosts that offer its modules. */
export const nodePlatform: Platform = {
  async read(source, options) {
    const isUrl = typeof source === "string" && /^(https?|file|data|blob):/i.test(source) && URL.canParse(source);
    const place = isUrl ? new URL(source) : source;
    if (typeof place !== "string" && !(place instanceof URL && place.protocol === "file:"))
      return download(place, options);
    const readFile = (): Promise<Uint8Array> => builtin("node:fs/promises").readFile(place, { signal: options.signal });
    return reportWhole(await reading(source, options, readFile), options);
  },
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
