export type { CustomKernelContext, CustomOperator } from "@kernlet/compiler";
export { dequantize, quantize } from "@kernlet/convert";
export type { NativeOptions } from "@kernlet/native";
export type {
  Input,
  Inputs,
  Outputs,
  ProfileEntry,
  ProfileOptions,
  ResidentTensor,
  RunOptions,
  Signature,
  Stream,
  TensorInfo,
} from "@kernlet/runtime";
export {
  type DataType,
  KernletError,
  type Quantization,
  type Tensor,
  type TensorType,
  tensor,
} from "@kernlet/tensor-types";
export type { GpuResidentTensor, GpuSignature, GpuStream, GpuTensor } from "@kernlet/webgpu";
export type { DeviceName } from "./devices/device.ts";
export type { ModelSource, Progress, ReadOptions } from "./files/source.ts";
export type { GpuModel, Model, ModelGraph } from "./model.ts";
export type { DeviceLoadOptions, LoadOptions, WorkerLoadOptions } from "./options.ts";
export { type RatedEntry, type RatedProfile, type RateOptions, rateProfile } from "./profile/rate-profile.ts";
export type { ModelTypes } from "./stated-types.ts";
export type { WorkerModel, WorkerResidentTensor, WorkerSignature, WorkerStream } from "./worker/types.ts";
