export { type CompileOptions, compile, isFullyCompiled, missingOperators } from "./compile.ts";
export type { CustomKernelContext, CustomOperator } from "./custom-operators.ts";
export type { CodeBuilder } from "./settings.ts";
