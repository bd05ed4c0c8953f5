// Weights that are quantized in blocks.
export * from "../../block-quantization.ts";
