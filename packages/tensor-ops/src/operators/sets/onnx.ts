// The operators that only .onnx files use.
export * from "../axes.ts";
export * from "../channels.ts";
export * from "../choosing.ts";
export * from "../einsum.ts";
export * from "../indexing.ts";
export * from "../linear-algebra.ts";
export * from "../margins.ts";
export * from "../recurrent-layer.ts";
export * from "../regrouping.ts";
export * from "../pooled-positions.ts";
export * from "../pooling-any-rank.ts";
export * from "../resizing-any-rank.ts";
export * from "../transposed-any-rank.ts";
