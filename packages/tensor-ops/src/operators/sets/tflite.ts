// The operators that only .tflite files use.
export * from "../audio.ts";
export * from "../blocks.ts";
export * from "../complex.ts";
export * from "../detection.ts";
export * from "../embedding.ts";
export * from "../lookup.ts";
export * from "../pooling.ts";
export * from "../recurrent.ts";
export * from "../resizing.ts";
export * from "../segments.ts";
export * from "../spectra.ts";
export * from "../svdf.ts";
export * from "../transposed-convolution.ts";
export * from "../unpooling.ts";
