import type { Model } from "@kernlet/runtime";
import { type LoadOptions, load } from "./load.ts";
import { webPlatform } from "./platforms/web.ts";
import type { ModelSource } from "./source.ts";

export * from "./api.ts";

/**
 * Loads a `.tflite` model and generates kernels for it.
 * @throws `KernletError` if the source cannot be read, is no valid model, or uses operators that Kernlet lacks.
 */
export function loadModel(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
  return load(webPlatform, source, options);
}
