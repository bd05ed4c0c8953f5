export * from "./backends.ts";
export { type Env, env } from "./env.ts";
export { InferenceSession, type InferenceSessionFactory } from "./session/public.ts";
export type { ExternalDataFileType, FileType, OnnxModelOptions } from "./session/settings.ts";
export type * from "./tensor/image-options.ts";
export {
  type OnnxValue,
  type OnnxValueDataLocation,
  Tensor,
  type TensorConstructor,
  type TypedTensor,
} from "./tensor/public.ts";
