// The ways to run a model in a browser. A page tries those that its query lists.
import { KernletError, loadModel } from "kernlet";
import * as compiled from "./compiled/model.mjs";
import { pixels } from "./input.js";
import { post, summarize } from "./report.js";

async function attempt(loading) {
  try {
    const model = await loading;
    // Threads join in once they have the code, which may be after the first run.
    for (let run = 0; run < 3; run++) await model.run([pixels]);
    const summary = summarize(model, await model.run([pixels]));
    model.dispose();
    return summary;
  } catch (error) {
    const isOurs = error instanceof KernletError || error instanceof compiled.KernletError;
    return `${isOurs ? error.code : error.name}: ${error.message}`;
  }
}

// Relative to the page, and not to the folder of the scripts.
const url = "model.tflite";

const ways = {
  page: () => attempt(loadModel(url)),
  threads: () => attempt(loadModel(url, { threads: 2 })),
  worker: () => attempt(loadModel(url, { worker: true })),
  workerWithThreads: () => attempt(loadModel(url, { worker: true, threads: 2 })),
  compiled: () => attempt(compiled.loadModel()),
  ownWorker: () =>
    new Promise((resolve) => {
      const worker = new Worker(import.meta.url, { type: "module" });
      worker.onmessage = worker.onerror = ({ data, message }) => resolve(data ?? `${message}`);
    }),
  async aborted() {
    const controller = new AbortController();
    const onProgress = () => controller.abort(new RangeError("enough"));
    return attempt(loadModel(url, { worker: true, signal: controller.signal, onProgress }));
  },
};

if (typeof document === "undefined") {
  attempt(loadModel(`/${url}`)).then((summary) => postMessage(summary));
} else {
  const report = {};
  for (const name of location.search.slice(1).split(",")) report[name] = await ways[name]();
  post(report);
}
