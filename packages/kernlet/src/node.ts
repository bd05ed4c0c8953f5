import { chooseDevice } from "./devices/in-node.ts";
import { importEngine } from "./engines/import-whole.ts";
import { graphLoader, type Host, type LoadGraph, type LoadModel, modelLoader } from "./load.ts";
import { bundleLoader, type LoadBundle } from "./load-bundle.ts";
import { nodePlatform, readInNode, startNodeWorker } from "./platforms/node.ts";

export * from "@kernlet/tasks";
export * from "./api.ts";

const host: Host = {
  platform: nodePlatform,
  read: readInNode,
  workers: () => startNodeWorker,
  engine: importEngine,
  device: chooseDevice,
};

/** Loads an ONNX or `.tflite` model and generates kernels for it. In Node, it also reads paths and `file:` URLs. */
export const loadModel: LoadModel = /* @__PURE__ */ modelLoader(host);

/** Reads a model as `loadModel` does, but only as far as its graph, which `@kernlet/aot` takes. */
export const loadGraph: LoadGraph = /* @__PURE__ */ graphLoader(host);

/** Opens a MediaPipe `.task` file. Its models are loaded when they are first needed. */
export const loadBundle: LoadBundle = /* @__PURE__ */ bundleLoader(host);
