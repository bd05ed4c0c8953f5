import {
  convert,
  convertValue,
  dequantize as dequantizeTensor,
  dequantizeValue,
  type QuantizedType,
  quantizeValue,
} from "@kernlet/convert";
import { constant } from "@kernlet/kerngen";
import {
  byteLength,
  checkQuantization,
  elementCount,
  KernletError,
  type NumericType,
  type Quantization,
  stridesOf,
  type Tensor,
  type TensorType,
  tensor,
} from "@kernlet/tensor-types";
import { complexOf, partsOf } from "../formulas/complex-parts.ts";
import { copyStrided } from "../layout/copy.ts";
import { map, produce } from "../layout/map.ts";
import { invalidArgument, requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { clamp, mapReal } from "../quantization/real.ts";
import { exampleOf, pin } from "../sizes/arithmetic.ts";
import { pinned, type Sizes } from "../sizes/shapes.ts";
import { constantOf, constantValue, isConstant, lazyConstant, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The scales and zero points of a tensor of `shape`, as operands that broadcast to it. */
function parametersOf(quantization: Quantization | undefined, shape: Sizes): Operand[] {
  if (!quantization) throw new KernletError("InvalidQuantization", "expected a scale and a zero point, got none");
  const sizes = shape.map((size, at) => (at === quantization.axis ? pin(size) : 1));
  const { scale, zeroPoint } = checkQuantization(quantization, shape.map(exampleOf));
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
    return lazyConstant(pinned(type), read, { depth: input.storage.depth + 1, sameZeros: pinned(input) });
  }
  return map(
    trace,
    [input, ...parameters],
    type,
    isHalf ? (x) => convertValue(x, "float16", "float32") : dequantizeValue,
  );
}

/** The float32 values that a quantized or float16 tensor stands for. */
export const dequantize = defineOpenOperator("dequantize", ["input"], (trace, [input]) => toFloat32(trace, input));

/** Whether a type has 8 bits, and one scale for all elements. */
function hasByteSteps({ dtype, quantization }: Omit<TensorType, "shape">): boolean {
  if (!quantization || (dtype !== "int8" && dtype !== "uint8")) return false;
  return quantization.axis === undefined;
}

/** Quantizes float32 values to the type in `output`, or quantized ones anew. */
export const quantize = defineOpenOperator(
  "quantize",
  ["input"],
  (trace, [input], options: Required<OutputOptions>) => {
    const type = outputType(options);
    requireType("the output", type, "int8", "uint8", "int16", "int32");
    if (hasByteSteps(input) && hasByteSteps(type)) {
      for (const { quantization } of [input, type]) if (quantization) checkQuantization(quantization, []);
      return mapReal(trace, [input], type, (x) => x, { tiesUp: true });
    }
    const real = input.dtype === "float32" ? input : toFloat32(trace, input);
    return map(
      trace,
      [real, ...parametersOf(type.quantization, input.shape)],
      type,
      (x, scale, zeroPoint) => quantizeValue(x, type.dtype as QuantizedType, scale, zeroPoint),
      { overflow: "none" },
    );
  },
);

/**
 * Converts each element to the type in `output`, by the rules of `@kernlet/convert`.
 * A complex number loses its imaginary part.
 */
export const cast = defineOpenOperator("cast", ["input"], (trace, [input], options: Required<OutputOptions>) => {
  const { dtype } = outputType(options);
  if (dtype === input.dtype) return input;
  const [from, to] = [input.dtype, dtype].map((name): NumericType => {
    if (name === "string") throw new KernletError("InvalidType", `cannot cast ${input.dtype} to ${dtype}`);
    return name === "complex64" ? "float32" : name;
  });
  return map(trace, [input], { dtype }, (x) => {
    const converted = convertValue(input.dtype === from ? x : partsOf(x)[0], from, to);
    return dtype === to ? converted : complexOf(converted, constant("f32", 0));
  });
});

const FLOAT_TYPES = ["float8_e4m3fn", "float8_e5m2", "float16", "bfloat16", "float32", "float64"] as const;

/**
 * The same bytes as the type in `output`. A narrower type adds a last axis for the parts of each element, low bytes
 * first, and a wider type takes that axis away.
 */
export const bitcast = defineOperator("bitcast", ["input"], (trace, [input], options: Required<OutputOptions>) => {
  const { dtype } = outputType(options);
  const [from, to] = [input.dtype, dtype].map((name) => {
    requireType("each type", { dtype: name }, "integer", ...FLOAT_TYPES, "complex64");
    return byteLength({ dtype: name, shape: [] });
  });
  if (from < to) requireShape("the input", input, [...input.shape.slice(0, -1), to / from]);
  const shape = from < to ? input.shape.slice(0, -1) : from > to ? [...input.shape, from / to] : input.shape;
  return copyStrided(trace, { dtype, shape, storage: input.storage }, shape, stridesOf(shape));
});

/** The options of {@link fakeQuantize}. */
export interface FakeQuantizeOptions {
  readonly min: number;
  readonly max: number;
  /** From 2 to 16. 8 by default. */
  readonly bits?: number;
  /** Leaves out the lowest level. */
  readonly narrowRange?: boolean;
}

/** Rounds float32 values to `2^bits` even levels from `min` to `max`, which are first shifted so that 0 is a level. */
export const fakeQuantize = defineOpenOperator(
  "fakeQuantize",
  ["input"],
  (trace, [input], { min, max, bits = 8, narrowRange }: FakeQuantizeOptions) => {
    requireType("the input", input, "float32");
    const steps = 2 ** bits - (narrowRange ? 2 : 1);
    const scale = Math.fround(Math.fround(max - min) / steps);
    if (!(Number.isInteger(bits) && bits >= 2 && bits <= 16 && scale > 0 && scale < Infinity)) {
      throw invalidArgument(`expected 2 to 16 bits and a finite min below max, got ${bits} bits, ${min} and ${max}`);
    }
    const zeroPoint = Math.min(Math.max(Math.round(Math.fround(-min / scale)), 0), steps);
    const [least, most] = [-zeroPoint * scale, (steps - zeroPoint) * scale];
    return map(trace, [input], { dtype: "float32" }, (x) => {
      const level = quantizeValue(
        clamp(x, least, most)
          .sub(least)
          .mul(1 / scale),
        "int32",
        1,
        0,
      );
      return dequantizeValue(level, scale, zeroPoint);
    });
  },
  { options: ["min", "max", "bits", "narrowRange"] },
);

/** The options of {@link bucketize}. */
export interface BucketizeOptions {
  /** In rising order. They are compared with the input in float32, or in float64 if that is its type. */
  readonly boundaries: readonly number[];
}

/** For each element, how many boundaries are not above it, as int32. */
export const bucketize = defineOperator(
  "bucketize",
  ["input"],
  (trace, [input], { boundaries }: BucketizeOptions) => {
    requireType("the input", input, "float32", "float64", "int32", "int64");
    if (!Array.isArray(boundaries) || !boundaries.every((x, i) => x >= (boundaries[i - 1] ?? x))) {
      throw invalidArgument("boundaries must be a list of numbers in rising order");
    }
    const table = constantOf(
      tensor(input.dtype === "float64" ? "float64" : "float32", [boundaries.length], boundaries),
    );
    const count = elementCount(input.shape);
    return produce(trace, { dtype: "int32", shape: input.shape }, [count, 1], {
      name: "bucketize",
      inputs: [input, table],
      build(k, [elements, limits], sink) {
        k.parallel(count, (position) => {
          const x = elements.load(position).to(limits.element);
          const [low, high] = [0, boundaries.length].map((end) => k.variable(constant("i32", end)));
          k.while(
            () => low.get().lt(high.get()),
            () => {
              const middle = low.get().add(high.get()).shr(1);
              const isBelow = x.lt(limits.load(middle));
              low.set(isBelow.select(low.get(), middle.add(1)));
              high.set(isBelow.select(middle, high.get()));
            },
          );
          sink(position, 0, [low.get()], 1);
        });
      },
    });
  },
  { options: ["boundaries"] },
);
