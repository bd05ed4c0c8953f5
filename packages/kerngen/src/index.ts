export { KernletError } from "@kernlet/tensor-types";
export * from "./core.ts";
export * from "./source/index.ts";
export { CModuleBuilder, type CModuleOptions, printC } from "./text/c/module.ts";
export { printOpenCl } from "./text/opencl.ts";
export { printWgsl } from "./text/wgsl.ts";
