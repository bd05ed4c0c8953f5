// Bundled, this is the `model.mjs` of every model that is made of kernels alone.
import type { Model } from "@kernlet/runtime";
import { load, type StandaloneOptions } from "./load.ts";

export { KernletError } from "@kernlet/tensor-types";

export function loadModel(options: StandaloneOptions = {}): Promise<Model> {
  return load(options);
}
