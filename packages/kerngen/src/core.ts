// The IR and the WebAssembly target, which the build keeps in other files than the text printers.
export type { Index, KernelBuffer, LoadOptions, StoreOptions } from "./ir/buffer.ts";
export { defineKernel, type KernelBuilder, type Range, type Variable } from "./ir/builder.ts";
export { type Element, elementBytes } from "./ir/elements.ts";
export { fingerprint } from "./ir/fingerprint.ts";
export { exp, expm1OfNegative, expOfNegative, log, polynomial, tanh } from "./ir/functions.ts";
export { type Domain, interpretKernel } from "./ir/interpret.ts";
export type { Kernel } from "./ir/nodes.ts";
export type { Target } from "./ir/target.ts";
export { constant, Value, type ValueLike, vector } from "./ir/value.ts";
export { compileKernel, hostWasmTarget, portableWasmTarget } from "./wasm/host.ts";
export { type WasmKernelFunction, WasmModuleBuilder } from "./wasm/module.ts";
export { WasmKernels, WasmWorkspace } from "./wasm/workspace.ts";
