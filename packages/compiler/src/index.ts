export { type CompileOptions, compile, missingOperators } from "./compile.ts";
export type { CustomKernelContext, CustomOperator } from "./custom-operators.ts";
export { whyDeferred } from "./deferred.ts";
export type { CodeBuilder } from "./settings.ts";
