import type { Model } from "@kernlet/runtime";
import { type LoadOptions, load } from "./load.ts";
import { nodePlatform } from "./platforms/node.ts";
import type { ModelSource } from "./source.ts";

export * from "./api.ts";

/** The Node form of `loadModel`, which also reads paths and `file:` URLs. */
export function loadModel(source: ModelSource, options: LoadOptions = {}): Promise<Model> {
  return load(nodePlatform, source, options);
}
