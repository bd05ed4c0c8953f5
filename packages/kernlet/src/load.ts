import { untilAborted } from "./abort.ts";
import type { Engine, FindEngine } from "./engines/engine.ts";
import type { ModelSource, ReadOptions, ReadSource } from "./files/source.ts";
import { type Identified, likelyFormat, supplyOf } from "./files/supply.ts";
import type { Model, ModelGraph } from "./model.ts";
import { checkOptions, type LoadOptions, type WorkerLoadOptions } from "./options.ts";
import type { Platform } from "./platforms/platform.ts";
import { checkHostCompiles } from "./refusal.ts";
import type { ModelTypes } from "./stated-types.ts";
import { withThreads } from "./threads.ts";
import type { Workers } from "./worker/connection.ts";
import { loadInWorker } from "./worker/load.ts";
import type { WorkerModel } from "./worker/types.ts";

/** What differs between the package's entries. */
export interface Host {
  readonly platform: Platform;
  readonly read: ReadSource;
  readonly workers: Workers;
  readonly engine: FindEngine;
}

/** The type of `loadModel`. */
export interface LoadModel {
  /**
   * Loads an ONNX or `.tflite` model and generates kernels for it.
   * @throws `KernletError` if the source cannot be read, is no valid model, or uses operators that Kernlet lacks.
   */
  <const Types extends ModelTypes = ModelTypes>(
    source: ModelSource,
    options?: LoadOptions<Types>,
  ): Promise<Model<Types>>;
  /** With `worker: true`, the model is compiled and run in a worker, and has no `runSync` or `profile`. */
  <const Types extends ModelTypes = ModelTypes>(
    source: ModelSource,
    options: WorkerLoadOptions<Types>,
  ): Promise<WorkerModel<Types>>;
}

/** The type of `loadGraph`. */
export type LoadGraph = (source: ModelSource, options?: ReadOptions) => Promise<ModelGraph>;

/** Reads a model's file and loads the code for it: both at once, if its name says which. */
async function fetchBoth(host: Host, source: ModelSource, options: ReadOptions): Promise<[Engine, Identified]> {
  const supplying = supplyOf(host.read, source, options);
  const likely = likelyFormat(source);
  if (likely) Promise.resolve(host.engine(likely)).catch(() => {});
  const supply = await supplying;
  return [await untilAborted(host.engine(supply.format), options.signal), supply];
}

async function load(host: Host, source: ModelSource, options: Omit<LoadOptions, "worker">): Promise<Model> {
  checkOptions(options);
  checkHostCompiles();
  return withThreads(host.platform, options, async (pool) => {
    const [engine, supply] = await fetchBoth(host, source, options);
    return engine.build(supply, options, { open: host.platform.open, pool });
  });
}

/** Makes an entry's `loadModel`. */
export function modelLoader(host: Host): LoadModel {
  const loadModel = (source: ModelSource, options: LoadOptions | WorkerLoadOptions = {}): Promise<WorkerModel> =>
    options.worker ? loadInWorker(host.workers, host.read, source, options) : load(host, source, options);
  return loadModel as LoadModel;
}

/** Makes an entry's `loadGraph`. */
export function graphLoader(host: Host): LoadGraph {
  return async (source, options = {}) => {
    checkOptions(options);
    const [engine, supply] = await fetchBoth(host, source, options);
    return { format: supply.format, ...(await engine.read(supply, host.platform.open)) };
  };
}
