import { constant, type Value } from "@kernlet/kerngen";
import {
  type DataType,
  elementCount,
  integerRange,
  KernletError,
  type Quantization,
  type TypedArray,
} from "@kernlet/tensor-types";
import { roundProduct } from "../formulas/math.ts";
import { floatMax } from "../formulas/reducers.ts";
import { map } from "../layout/map.ts";
import { invalidShape, isQuantized, perTensor, requireType } from "../operator/checks.ts";
import { reduce } from "../schedules/dispatch.ts";
import { pairsAlwaysFit } from "../schedules/matmul/weights.ts";
import { atLeast, isFixed, pin, type Size, usualOf } from "../sizes/arithmetic.ts";
import { countOf, showShape } from "../sizes/shapes.ts";
import { deriveConstant, isConstant, type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { requantizeFixed } from "./fixed-point.ts";
import { ACTIVATION_RANGES, type ActivationOptions, finish, resultType } from "./real.ts";

/** An operator that sums products of an input and weights, told apart from the types that it runs in. */
export interface Linear {
  readonly input: Operand;
  readonly weights: Operand;
  readonly bias?: Operand;
  /** The axis of the weights that becomes the result's last. */
  readonly channelAxis: number;
  /** How many products go into one result. */
  readonly depth: Size;
  /** How many leading axes of the input are leading axes of the result too, with nothing mixed along them. */
  readonly independentAxes: number;
  /** Whether `sums` also takes an 8-bit input with a zero point, as long as the weights and bias are constants. */
  readonly takesBytes?: boolean;
  /**
   * Computes the sums: float32 from a float32 input, and int32 from an int16 one in which 0 stands for 0.
   * @param zeroPoint To be taken from the weights.
   * @param bias Of the sums' type.
   */
  sums(input: Operand, zeroPoint: number, bias: Operand | undefined): Operand;
}

const INT32_MAX = 2 ** 31 - 1;
const FLOAT32 = { dtype: "float32" } as const;
const INT16 = { dtype: "int16" } as const;

/** What an open depth is taken to be at most, where that decides whether sums can overflow. Beyond it, it is pinned. */
const DEEPEST_OPEN = 2 ** 15;

function depthOf({ depth }: Linear): number {
  return !isFixed(depth) && atLeast(DEEPEST_OPEN, depth) ? DEEPEST_OPEN : pin(depth);
}

function weightQuantization({ weights, channelAxis }: Linear): { quantization: Quantization; zeroPoint: number } {
  const { quantization, dtype } = weights;
  const invalid = (problem: string): KernletError =>
    new KernletError("InvalidQuantization", `the ${dtype} weights ${problem}`);
  if (!quantization) throw invalid("have no scale");
  if (quantization.axis !== undefined && quantization.axis !== channelAxis) {
    throw invalid(`must be quantized along axis ${channelAxis}, not ${quantization.axis}`);
  }
  const [zeroPoint = 0, ...others] = new Set(
    quantization.axis === undefined ? [quantization.zeroPoint] : quantization.zeroPoint,
  );
  if (others.length > 0) throw invalid("must have one zero point for all channels");
  return { quantization, zeroPoint };
}

/** Kept so that every shape that a model is compiled for gets the same constants. */
const knownScales = new WeakMap<Quantization, Map<number, Operand>>();

/** The scale of each channel's weights, times `factor`. */
function channelScales(quantization: Quantization, factor: number): Operand {
  const known = knownScales.get(quantization) ?? new Map<number, Operand>();
  const given = quantization.axis === undefined ? [quantization.scale] : quantization.scale;
  const type = { dtype: "float32", shape: [given.length] } as const;
  const fill = (scales: TypedArray): void => {
    for (let channel = 0; channel < given.length; channel++) scales[channel] = factor * given[channel];
  };
  const operand = known.get(factor) ?? deriveConstant([], "scales", type, fill);
  knownScales.set(quantization, known.set(factor, operand));
  return operand;
}

/** The 8-bit type in which the target can take the input as it is, if there is one. */
function byteType({ target }: Trace, { input, weights, takesBytes }: Linear, bias?: Operand): DataType | undefined {
  if (!takesBytes || weights.dtype === "int16" || !isConstant(weights) || (bias && !isConstant(bias))) return undefined;
  if (target.byteDot === "u8") return "uint8";
  if (target.byteDot === "i8") return pairsAlwaysFit(weights) ? "int8" : undefined;
  return target.lanes === 1 && isQuantized(input) ? input.dtype : undefined;
}

/** Float inputs with integer weights: each independent slice of the input is scaled to integers as the model runs. */
function hybrid(trace: Trace, linear: Linear, options: ActivationOptions): Operand {
  const { input, bias, independentAxes } = linear;
  const depth = depthOf(linear);
  const { quantization, zeroPoint } = weightQuantization(linear);
  const work = elementCount([input.shape[0], ...linear.weights.shape].map(usualOf));
  // Sixteen bits are the more exact, so eight are used only where they are much quicker, and scaled row by row.
  const isLarge = input.shape.length === 2 && work >= 2 ** 20;
  const dtype = (isLarge && byteType(trace, linear)) || "int16";
  const middle = dtype === "uint8" ? 128 : 0;
  const safe = Math.floor(INT32_MAX / (depth * (zeroPoint ? 255 : 128)));
  const limit = Math.max(1, Math.min(dtype === "int16" ? 32767 : 127, safe));
  const axes = input.shape.map((_, axis) => axis).slice(independentAxes);
  const largest = reduce(
    trace,
    input,
    axes,
    floatMax((x) => x.abs()),
  );
  const factors = map(trace, [largest], FLOAT32, (x) => constant("f32", limit).div(x.max(1e-30)));
  const integers = map(
    trace,
    [input, factors],
    { dtype, quantization: { scale: 1, zeroPoint: middle } },
    (x, factor) => roundProduct(x, factor, middle, -limit, limit),
    {
      overflow: "none",
    },
  );
  const sums = linear.sums(integers, zeroPoint, undefined);
  const perSlice = reshaped(largest, [
    ...input.shape.slice(0, independentAxes),
    ...sums.shape.slice(independentAxes).map(() => 1),
  ]);
  const operands = [sums, perSlice, channelScales(quantization, 1 / limit), ...(bias ? [bias] : [])];
  const real = map(trace, operands, FLOAT32, (sum, slice, scale, offset?: Value) => {
    const scaled = sum.to("f32").mul(slice);
    return offset ? scaled.mulAdd(scale, offset) : scaled.mul(scale);
  });
  return finish(trace, real, FLOAT32, options.activation);
}

/** The int32 sums of a quantized 8-bit input, bias included. They wrap if they do not fit. */
function byteSums(trace: Trace, linear: Linear, weightZeroPoint: number): Operand {
  const { input, bias } = linear;
  const { zeroPoint } = perTensor("input", input);
  const dtype = byteType(trace, linear, bias);
  const shift = dtype ? integerRange(dtype)[0] - integerRange(input.dtype)[0] : -zeroPoint;
  const type = dtype ? { dtype, quantization: { scale: 1, zeroPoint: zeroPoint + shift } } : INT16;
  const moved = shift || !dtype ? map(trace, [input], type, (x) => x.add(shift), { overflow: "none" }) : input;
  return linear.sums(moved, weightZeroPoint, bias);
}

/** The sums of a quantized input, bias included: as int32 where they fit, and else as floats, exact ones for int16. */
function integerSums(trace: Trace, linear: Linear, weightZeroPoint: number): Operand {
  const { input, weights, bias } = linear;
  const depth = depthOf(linear);
  const { zeroPoint } = perTensor("input", input);
  const sumsOf = (part: (x: Value) => Value): Operand =>
    linear.sums(
      map(trace, [input], INT16, (x) => part(x.sub(zeroPoint)), { overflow: "none" }),
      weightZeroPoint,
      undefined,
    );
  const largestWeight = weights.dtype === "int16" ? 32768 : weightZeroPoint ? 255 : 128;
  const fits = (largestInput: number): boolean => largestInput * largestWeight * depth <= INT32_MAX;
  if (input.dtype !== "int16" && fits(255) && bias?.dtype !== "int64") return byteSums(trace, linear, weightZeroPoint);

  // Cut the input into digits that are small enough for their sums not to overflow.
  const bits = Math.min(16, Math.floor(Math.log2(INT32_MAX / (largestWeight * Math.max(1, depth)))));
  if (bits < 1) throw new KernletError("LimitExceeded", `a sum of ${depth} quantized products would overflow`);
  const digits = Math.ceil((input.dtype === "int16" ? 16 : 9) / bits);
  const parts = Array.from({ length: digits }, (_, digit) =>
    sumsOf((x) => (digit === digits - 1 ? x.shr(digit * bits) : x.shr(digit * bits).and(2 ** bits - 1))),
  );
  const [dtype, element] = input.dtype === "int16" ? (["float64", "f64"] as const) : (["float32", "f32"] as const);
  const offsets = bias ? [map(trace, [bias], { dtype }, (x) => x.to(element))] : [];
  return map(trace, [...parts, ...offsets], { dtype }, (...values) =>
    values.map((x, digit) => x.to(element).mul(digit < digits ? 2 ** (digit * bits) : 1)).reduce((a, b) => a.add(b)),
  );
}

function quantized(trace: Trace, linear: Linear, options: ActivationOptions): Operand {
  const { input } = linear;
  const { activation } = options;
  const { quantization, zeroPoint } = weightQuantization(linear);
  const sums = integerSums(trace, linear, zeroPoint);
  const type = resultType(input, options);
  const inputScale = perTensor("input", input).scale;
  if (activation && activation !== "relu" && activation !== "relu6" && activation !== "relu1") {
    const real = map(trace, [sums, channelScales(quantization, inputScale)], FLOAT32, (x, scale) =>
      x.to("f32").mul(scale),
    );
    return finish(trace, real, type, activation);
  }
  const output = perTensor("output", type);
  const [least, most] = (activation ? ACTIVATION_RANGES[activation] : [-Infinity, Infinity]).map(
    (x) => x / output.scale,
  );
  const [low, high] = integerRange(type.dtype).map((limit) => limit - output.zeroPoint);
  const within = (steps: number): number => Math.min(Math.max(Math.round(steps), low), high);
  if (input.dtype === "int16") {
    const bits = linear.bias?.dtype === "int32" ? 31 : 15;
    return requantizeFixed(trace, sums, type, {
      inputScale,
      weights: quantization,
      bits,
      range: [least, most].map(within),
    });
  }
  const requantize = (sum: Value, scale: Value): Value =>
    roundProduct(sum.to("f32"), scale, output.zeroPoint, within(least), within(most));
  const scales = channelScales(quantization, inputScale / output.scale);
  return map(trace, [sums, scales], type, requantize, { overflow: "none" });
}

/** The sums with no scale applied. An int16 input has had its zero point taken off. */
function plainSums(trace: Trace, linear: Linear): Operand {
  const { zeroPoint } = weightQuantization(linear);
  if (linear.bias) requireType("the bias", linear.bias, "int32");
  return linear.input.dtype === "int16"
    ? linear.sums(linear.input, zeroPoint, linear.bias)
    : byteSums(trace, linear, zeroPoint);
}

/**
 * Runs a linear operator in the way that its types ask for: float, quantized, or float with quantized weights.
 * A quantized input and an `output` of plain int32 give the sums of the integers, each less its zero point.
 */
export function applyLinear(trace: Trace, given: Linear, options: ActivationOptions): Operand {
  const { input, weights, channelAxis } = given;
  const channels = weights.shape[channelAxis];
  if (given.bias && countOf(given.bias.shape) !== pin(channels)) {
    throw invalidShape(`the bias must have ${channels} values, got ${showShape(given.bias.shape)}`);
  }
  const linear = { ...given, bias: given.bias && reshaped(given.bias, [channels]) };
  requireType("the input", input, "float32", "quantized");
  if (input.dtype !== "float32") {
    requireType("the weights", weights, "int8", "uint8", "int4", "int16");
    if (linear.bias) requireType("the bias", linear.bias, "int32", "int64");
    const { output, activation } = options;
    const isPlain = output?.dtype === "int32" && !output.quantization && !activation;
    return isPlain ? plainSums(trace, linear) : quantized(trace, linear, options);
  }
  requireType("the weights", weights, "float32", "int8", "uint8", "int4");
  if (linear.bias) requireType("the bias", linear.bias, "float32");
  if (weights.dtype !== "float32") return hybrid(trace, linear, options);
  return finish(trace, linear.sums(input, 0, linear.bias), FLOAT32, options.activation);
}
