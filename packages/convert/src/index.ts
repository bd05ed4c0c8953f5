export { KernletError } from "@kernlet/tensor-types";
export type { ConvertOptions } from "./arrays/output.ts";
export { convert } from "./convert.ts";
export { convertValue, storageElement } from "./formulas/convert-value.ts";
export { dequantizeValue, type QuantizedType, quantizeValue } from "./formulas/quantize-value.ts";
export { dequantize, quantize } from "./quantize.ts";
