export { KernletError } from "@kernlet/tensor-types";
export { type COptions, type CompiledC, compileToC } from "./c/index.ts";
export type { Compiled, CompileOptions } from "./compiled.ts";
export type { Files } from "./files.ts";
export { compileToJavaScript, type JavaScriptOptions } from "./javascript/index.ts";
export { writeFiles } from "./write-files.ts";
