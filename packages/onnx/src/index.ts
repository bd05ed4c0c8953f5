export type { Bytes } from "@kernlet/graph/files";
export { readOnnxMetadata } from "./read-metadata.ts";
export { type OnnxOptions, readOnnx } from "./read-model.ts";
export { externalFiles } from "./tensors/external.ts";
