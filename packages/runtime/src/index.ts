export type { RunOptions } from "./destinations.ts";
export { disposer } from "./disposal.ts";
export { type Input, InputScope, type Inputs } from "./inputs.ts";
export { checkLimit } from "./limits.ts";
export {
  DEFAULT_MEMORY_LIMIT,
  instantiate,
  type Model,
  type RuntimeOptions,
  type Stream,
} from "./model.ts";
export { infoOf, type Outputs, withAliases } from "./ports.ts";
export type { ProfileEntry, ProfileOptions } from "./profile.ts";
export type * from "./program.ts";
export type { ResidentTensor } from "./resident.ts";
export type { KeptOutputs, Signature } from "./signature.ts";
export type { Formula, OpenType, Size, SizePlace, Sizing } from "./sizes.ts";
export { type SpawnWorker, ThreadPool } from "./wasm/threads/pool.ts";
