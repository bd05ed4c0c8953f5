// Fused attention, and weights that are quantized in blocks.
export * from "../../attention.ts";
export * from "../../attention-inputs.ts";
export * from "../../block-quantization.ts";
export * from "../../spelled-attention.ts";
