export { compile, missingOperators } from "./all-operators.ts";
export type { CompileOptions } from "./compile.ts";
export type { CustomKernelContext, CustomOperator } from "./custom-operators.ts";
export { whyDeferred } from "./deferred.ts";
export type { CodeBuilder } from "./settings.ts";
