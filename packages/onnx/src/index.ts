export type { Bytes } from "./format/file.ts";
export { type OnnxOptions, readOnnx } from "./read-model.ts";
