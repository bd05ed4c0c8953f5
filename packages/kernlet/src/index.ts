import { load } from "./load.ts";
import type { Model } from "./model.ts";
import type { LoadOptions, WorkerLoadOptions } from "./options.ts";
import { startWebWorker } from "./platforms/start-web-worker.ts";
import { webPlatform } from "./platforms/web.ts";
import type { ModelSource } from "./source.ts";
import type { ModelTypes } from "./stated-types.ts";
import { loadInWorker } from "./worker/load.ts";
import type { WorkerModel } from "./worker/types.ts";

export * from "./api.ts";

/**
 * Loads a `.tflite` model and generates kernels for it.
 * @throws `KernletError` if the source cannot be read, is no valid model, or uses operators that Kernlet lacks.
 */
export function loadModel<const Types extends ModelTypes = ModelTypes>(
  source: ModelSource,
  options?: LoadOptions<Types>,
): Promise<Model<Types>>;
/** With `worker: true`, the model is compiled and run in a worker, and has no `runSync` or `profile`. */
export function loadModel<const Types extends ModelTypes = ModelTypes>(
  source: ModelSource,
  options: WorkerLoadOptions<Types>,
): Promise<WorkerModel<Types>>;
export function loadModel(source: ModelSource, options: LoadOptions | WorkerLoadOptions = {}): Promise<WorkerModel> {
  return options.worker
    ? loadInWorker(startWebWorker, webPlatform.read, source, options)
    : load(webPlatform, source, options);
}
