export type { CustomKernelContext, CustomOperator } from "@kernlet/compiler";
export { dequantize, quantize } from "@kernlet/convert";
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
export type { ModelSource, Progress, ReadOptions } from "./files/source.ts";
export * from "./helpers/index.ts";
export type { Model, ModelGraph } from "./model.ts";
export type { LoadOptions, WorkerLoadOptions } from "./options.ts";
export type { ModelTypes } from "./stated-types.ts";
export type { WorkerModel, WorkerResidentTensor, WorkerSignature, WorkerStream } from "./worker/types.ts";
