export type { Bytes } from "@kernlet/graph/files";
export { readOnnxMetadata } from "./read-metadata.ts";
export type { OnnxOptions } from "./read-model.ts";
export { readOnnx } from "./read-onnx.ts";
export { externalFiles } from "./tensors/external.ts";
