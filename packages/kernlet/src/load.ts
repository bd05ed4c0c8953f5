import { untilAborted } from "./abort.ts";
import type { ChooseDevice } from "./devices/device.ts";
import { onDevice } from "./devices/on-device.ts";
import type { Engine, FindEngine } from "./engines/engine.ts";
import type { ModelSource, ReadOptions, ReadSource } from "./files/source.ts";
import { type Identified, likelyFormat, readingOnce, supplyOf } from "./files/supply.ts";
import type { GpuModel, Model, ModelGraph } from "./model.ts";
import { checkOptions, type DeviceLoadOptions, type LoadOptions, type WorkerLoadOptions } from "./options.ts";
import type { Platform } from "./platforms/platform.ts";
import { checkHostCompiles } from "./refusal.ts";
import type { ModelTypes } from "./stated-types.ts";
import type { Workers } from "./worker/connection.ts";
import { loadInWorker } from "./worker/load.ts";
import type { WorkerModel } from "./worker/types.ts";

/** What differs between the package's entries. */
export interface Host {
  readonly platform: Platform;
  readonly read: ReadSource;
  readonly workers: Workers;
  readonly engine: FindEngine;
  readonly device: ChooseDevice;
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
  /** On WebGPU a model has no `runSync`, its `profile` is awaited, and its tensors can lie in `GPUBuffer`s. */
  <const Types extends ModelTypes = ModelTypes>(
    source: ModelSource,
    options: DeviceLoadOptions<Types> & { readonly device: "webgpu" },
  ): Promise<GpuModel<Types>>;
  /** With a choice of devices, the model's `device` tells which it got. */
  <const Types extends ModelTypes = ModelTypes>(
    source: ModelSource,
    options: DeviceLoadOptions<Types>,
  ): Promise<Model<Types> | GpuModel<Types>>;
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
  return [await untilAborted(host.engine(supply.format), options.signal), { ...supply, ...readingOnce(supply) }];
}

async function load(host: Host, source: ModelSource, options: Omit<DeviceLoadOptions, "worker">): Promise<Model> {
  checkOptions(options);
  checkHostCompiles();
  const fetching = fetchBoth(host, source, options);
  fetching.catch(() => {});
  return onDevice(host.platform, host.device, options, async (means) => {
    const [engine, supply] = await fetching;
    return engine.build(supply, options, means);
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
