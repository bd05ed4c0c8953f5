export { type Input, InputScope, type Inputs } from "./inputs.ts";
export {
  checkLimit,
  DEFAULT_MEMORY_LIMIT,
  instantiate,
  type Model,
  type RuntimeOptions,
  type Signature,
} from "./model.ts";
export { infoOf, type Outputs, withAliases } from "./ports.ts";
export type { ProfileEntry, ProfileOptions } from "./profile.ts";
export type * from "./program.ts";
export { type SpawnWorker, ThreadPool } from "./threads/pool.ts";
