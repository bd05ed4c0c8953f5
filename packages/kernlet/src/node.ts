import { load } from "./load.ts";
import type { Model } from "./model.ts";
import type { LoadOptions, WorkerLoadOptions } from "./options.ts";
import { nodePlatform, startNodeWorker } from "./platforms/node.ts";
import type { ModelSource } from "./source.ts";
import type { ModelTypes } from "./stated-types.ts";
import { loadInWorker } from "./worker/load.ts";
import type { WorkerModel } from "./worker/types.ts";

export * from "./api.ts";

/** The Node form of `loadModel`, which also reads paths and `file:` URLs. */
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
    ? loadInWorker(startNodeWorker, nodePlatform.read, source, options)
    : load(nodePlatform, source, options);
}
