export * from "./data-types.ts";
export * from "./errors.ts";
export * from "./nibbles.ts";
export * from "./packed-strings.ts";
export * from "./quantization.ts";
export * from "./read-tensor.ts";
export * from "./shapes.ts";
export * from "./tensors.ts";
