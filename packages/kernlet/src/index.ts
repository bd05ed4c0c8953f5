import { importDevice } from "./devices/import-choice.ts";
import { importEngine } from "./engines/import-lean.ts";
import { download } from "./files/download.ts";
import { graphLoader, type Host, type LoadGraph, type LoadModel, modelLoader } from "./load.ts";
import { bundleLoader, type LoadBundle } from "./load-bundle.ts";
import { webWorkers } from "./platforms/start-web-worker.ts";
import { webPlatform } from "./platforms/web.ts";

export * from "@kernlet/tasks";
export * from "./api.ts";

const host: Host = {
  platform: webPlatform,
  read: download,
  workers: webWorkers,
  engine: importEngine,
  device: importDevice,
};

/** Loads an ONNX or `.tflite` model and generates kernels for it. */
export const loadModel: LoadModel = /* @__PURE__ */ modelLoader(host);

/** Reads a model as `loadModel` does, but only as far as its graph, which `@kernlet/aot` takes. */
export const loadGraph: LoadGraph = /* @__PURE__ */ graphLoader(host);

/** Opens a MediaPipe `.task` file. Its models are loaded when they are first needed. */
export const loadBundle: LoadBundle = /* @__PURE__ */ bundleLoader(host);
