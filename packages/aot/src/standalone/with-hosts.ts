// Bundled, this is the `model.mjs` of every model that calls host functions between its kernels.
import type { Model } from "@kernlet/runtime";
import { hostFunctions } from "@kernlet/tensor-ops/hosts";
import { load, type StandaloneOptions } from "./load.ts";

export { KernletError } from "@kernlet/tensor-types";

export function loadModel(options: StandaloneOptions = {}): Promise<Model> {
  return load(options, (name) => hostFunctions.find((host) => host.name === name));
}
