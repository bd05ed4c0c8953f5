export * from "./sets/common.ts";
export * from "./sets/onnx.ts";
export * from "./sets/tflite.ts";
