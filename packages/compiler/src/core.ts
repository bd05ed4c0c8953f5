// The compiler with no operators of its own, so that a bundle holds only those that its caller brings.
export { type CompileOptions, compileWith, type NewRegistry } from "./compile.ts";
export { whyDeferred } from "./deferred.ts";
export { isWhole } from "./lower/compose.ts";
export { type Block, flowOf } from "./lower/flow.ts";
export { kernelKey } from "./lower/kernel-cache.ts";
export type { Accelerator, CodeBuilder } from "./settings.ts";
