// What is needed before a model is there, or to call one that runs elsewhere. It loads without the rest of the runtime.
export { destinationsOf } from "./destinations.ts";
export { disposer } from "./disposal.ts";
export { InputScope } from "./inputs.ts";
export { checkLimit } from "./limits.ts";
export { infoOf, withAliases } from "./ports.ts";
export { ThreadPool } from "./wasm/threads/pool.ts";
