export { KernletError, type Tensor, tensor } from "@kernlet/tensor-types";
export { type PreparedTensor, prepareTensor } from "./direct/prepared-tensor.ts";
// This `hashtableLookup`, with named results, takes the place of the bare operator below.
export { type Hashtable, hashtableLookup, type LookupResult, prepareHashtable } from "./hashtable.ts";
export type { ChannelOptions } from "./layout/channels.ts";
export type { Padding, WindowOptions } from "./layout/geometry.ts";
export type { Operator } from "./operator/define.ts";
export type { OutputOptions } from "./operator/signature.ts";
export * from "./operators/index.ts";
export type { Activation, ActivationOptions } from "./quantization/real.ts";
