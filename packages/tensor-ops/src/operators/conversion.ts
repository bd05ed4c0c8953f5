import {
  convert,
  convertValue,
  dequantize as dequantizeTensor,
  dequantizeValue,
  type QuantizedType,
  quantizeValue,
} from "@kernlet/convert";
import {
  checkQuantization,
  KernletError,
  type NumericType,
  type Quantization,
  type Shape,
  type Tensor,
  type TensorType,
  tensor,
} from "@kernlet/tensor-types";
import { map } from "../kernels/map.ts";
import { invalidArgument, requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { constantOf, constantValue, isConstant, lazyConstant, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The scales and zero points of a tensor of `shape`, as operands that broadcast to it. */
function parametersOf(quantization: Quantization | undefined, shape: Shape): Operand[] {
  if (!quantization) throw new KernletError("InvalidQuantization", "expected a scale and a zero point, got none");
  const { scale, zeroPoint, axis } = checkQuantization(quantization, shape);
  const sizes = shape.map((size, at) => (at === axis ? size : 1));
  return [tensor("float32", sizes, [scale].flat()), tensor("int32", sizes, [zeroPoint].flat())].map(constantOf);
}

function outputType({ output }: OutputOptions): Omit<TensorType, "shape"> {
  if (!output) throw invalidArgument("the option `output` must give the result's type");
  return output;
}

function toFloat32(trace: Trace, input: Operand): Operand {
  const type = { dtype: "float32", shape: input.shape } as const;
  const isHalf = input.dtype === "float16";
  if (!isHalf) requireType("the input", input, "int4", "int8", "uint8", "int16", "int32");
  const parameters = isHalf ? [] : parametersOf(input.quantization, input.shape);
  // Weights come in hundreds of shapes, and convert's kernels serve them all.
  if (isConstant(input)) {
    const value = (): Tensor<QuantizedType> => constantValue(input) as Tensor<QuantizedType>;
    const read = (): Tensor => (isHalf ? convert(value(), "float32") : dequantizeTensor(value()));
    return lazyConstant(type, read, input.storage.depth + 1);
  }
  return map(
    trace,
    [input, ...parameters],
    type,
    isHalf ? (x) => convertValue(x, "float16", "float32") : dequantizeValue,
  );
}

/** The float32 values that a quantized or float16 tensor stands for. */
export const dequantize = defineOperator("dequantize", ["input"], (trace, [input]) => toFloat32(trace, input));

/** Quantizes float32 values to the type in `output`, or quantized ones anew. */
export const quantize = defineOperator("quantize", ["input"], (trace, [input], options: Required<OutputOptions>) => {
  const type = outputType(options);
  requireType("the output", type, "int8", "uint8", "int16", "int32");
  const real = input.dtype === "float32" ? input : toFloat32(trace, input);
  return map(
    trace,
    [real, ...parametersOf(type.quantization, input.shape)],
    type,
    (x, scale, zeroPoint) => quantizeValue(x, type.dtype as QuantizedType, scale, zeroPoint),
    { overflow: "none" },
  );
});

/** Converts each element to the type in `output`, by the rules of `@kernlet/convert`. */
export const cast = defineOperator("cast", ["input"], (trace, [input], options: Required<OutputOptions>) => {
  const { dtype } = outputType(options);
  if (dtype === input.dtype) return input;
  const [from, to] = [input.dtype, dtype].map((name) => {
    if (name === "string" || name === "complex64")
      throw new KernletError("InvalidType", `cannot cast ${input.dtype} to ${dtype}`);
    return name satisfies NumericType;
  });
  return map(trace, [input], { dtype }, (x) => convertValue(x, from, to));
});
