// Fused attention.
export * from "../../attention.ts";
export * from "../../attention-inputs.ts";
