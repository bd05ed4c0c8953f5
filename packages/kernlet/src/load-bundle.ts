import { type Bundle, openBundle } from "@kernlet/tasks";
import type { ModelSource } from "./files/source.ts";
import { fetchOne } from "./files/supply.ts";
import { type Host, modelLoader } from "./load.ts";
import type { GpuModel, Model } from "./model.ts";
import { checkOptions, type DeviceLoadOptions, type LoadOptions, type WorkerLoadOptions } from "./options.ts";
import type { WorkerModel } from "./worker/types.ts";

/** The type of `loadBundle`. `signal` and `onProgress` are for reading the file, and the other options for each model. */
export interface LoadBundle {
  /** @throws `KernletError` if the source cannot be read, or is no zip archive. */
  (source: ModelSource, options?: LoadOptions): Promise<Bundle<Model>>;
  (source: ModelSource, options: DeviceLoadOptions): Promise<Bundle<Model | GpuModel>>;
  (source: ModelSource, options: WorkerLoadOptions): Promise<Bundle<WorkerModel>>;
}

/** Makes an entry's `loadBundle`. */
export function bundleLoader(host: Host): LoadBundle {
  const loadModel = modelLoader(host);
  const loadBundle = async (source: ModelSource, options: LoadOptions = {}): Promise<Bundle<Model>> => {
    checkOptions(options);
    const { signal, onProgress, ...forModels } = options;
    const { content } = await fetchOne(host.read, source, { signal, onProgress }, Infinity);
    return openBundle(content as Uint8Array, (file) => loadModel(file, forModels));
  };
  return loadBundle as LoadBundle;
}
