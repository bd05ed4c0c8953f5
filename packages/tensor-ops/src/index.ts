export { KernletError, type Tensor, tensor } from "@kernlet/tensor-types";
export type { Activation, ActivationOptions } from "./kernels/real.ts";
export type { Padding, WindowOptions } from "./kernels/window/geometry.ts";
export type { Operator } from "./operator/define.ts";
export type { OutputOptions } from "./operator/signature.ts";
export * from "./operators/index.ts";
