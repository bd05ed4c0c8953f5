import { activationOnly } from "./options.ts";
import type { Rows } from "./row.ts";

/** Operators that work on each element by itself. */
export const elementwise: Rows = {
  ADD: { operator: "add", options: 11, attributes: activationOnly },
  SUB: { operator: "subtract", options: 28, attributes: activationOnly },
  MUL: { operator: "multiply", options: 21, attributes: activationOnly },
  DIV: { operator: "divide", options: 29, attributes: activationOnly },
  SQUARED_DIFFERENCE: { operator: "squaredDifference" },
  PRELU: { operator: "prelu" },
  RELU: { operator: "relu" },
  RELU6: { operator: "relu6" },
  HARD_SWISH: { operator: "hardSwish" },
  LOGISTIC: { operator: "sigmoid" },
  TANH: { operator: "tanh" },
  RSQRT: { operator: "rsqrt" },
  GELU: { operator: "gelu", options: 116, attributes: (options) => ({ approximate: options.bool(0) }) },
  CAST: { operator: "cast" },
  DEQUANTIZE: { operator: "dequantize" },
  QUANTIZE: { operator: "quantize" },
};
