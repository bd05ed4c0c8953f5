// The operators that only .onnx files use.
export * from "../axes.ts";
export * from "../channels.ts";
export * from "../recurrent-layer.ts";
