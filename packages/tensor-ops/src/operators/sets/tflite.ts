// The operators that only .tflite files use, but for those in `rare/`.
export * from "../blocks.ts";
export * from "../pooling.ts";
export * from "../resizing.ts";
export * from "../transposed-convolution.ts";
