// ONNX's quantized operators.
export * from "../../integer-products.ts";
export * from "../../linear-quantization.ts";
