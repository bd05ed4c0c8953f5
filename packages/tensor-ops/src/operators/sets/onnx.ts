// The operators that only .onnx files use, but for those in `rare/`.
export * from "../axes.ts";
export * from "../channels.ts";
export * from "../curves.ts";
export * from "../guards.ts";
export * from "../indexing.ts";
export * from "../margins.ts";
export * from "../mixed-arithmetic.ts";
export * from "../pooling-any-rank.ts";
export * from "../regrouping.ts";
export * from "../resizing-any-rank.ts";
export * from "../standardizing.ts";
export * from "../transposed-any-rank.ts";
