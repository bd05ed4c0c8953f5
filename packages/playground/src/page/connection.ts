import { type Remote, wrap } from "comlink";
import type { Engine } from "../engine/reports.ts";
// A worker that starts from a `blob:` URL is under the page's policy. One from a file would be under none.
import EngineWorker from "../engine/worker.ts?worker&inline";

/** A worker for one model. */
export interface Connection {
  /** Asks the engine something. The answer is an error if the worker fails or is closed first. */
  ask<T>(question: (engine: Remote<Engine>) => Promise<T>): Promise<T>;
  /** Ends the worker, even in mid-run. */
  close(): void;
}

/** Starts a worker. */
export function connect(): Connection {
  const worker = new EngineWorker();
  const engine = wrap<Engine>(worker);
  const waiting = new Set<(error: Error) => void>();
  let failure: Error | undefined;
  const end = (reason: string): void => {
    worker.terminate();
    failure = new Error(reason);
    for (const reject of waiting) reject(failure);
  };
  worker.addEventListener("error", ({ message }) => end(`the worker failed: ${message ?? "it did not start"}`));
  return {
    ask: (question) =>
      new Promise((resolve, reject) => {
        if (failure) return reject(failure);
        waiting.add(reject);
        question(engine)
          .then(resolve, reject)
          .finally(() => waiting.delete(reject));
      }),
    close: () => end("the worker was closed"),
  };
}
