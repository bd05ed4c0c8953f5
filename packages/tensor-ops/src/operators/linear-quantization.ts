// Quantization whose scales and zero points are inputs. The integers carry no `quantization` of their own.
import { convertValue } from "@kernlet/convert";
import type { Value } from "@kernlet/kerngen";
import { type DataType, integerRange, type Tensor, type TypedArray } from "@kernlet/tensor-types";
import { roundToInteger } from "../formulas/math.ts";
import { findExtremes } from "../kernels/extremes.ts";
import { requireSameType, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { type Granularity, mapWithParameters, runsOf } from "../quantization/parameters.ts";
import { clamp } from "../quantization/real.ts";
import { pinned } from "../sizes/shapes.ts";
import { deriveConstant, isConstant, newOperand, type Operand } from "../trace/operand.ts";

const INTEGERS = ["int4", "uint4", "int8", "uint8", "int16", "uint16", "int32"] as const;
/** The greatest finite value of each 8-bit float. */
const FLOAT8_LIMITS: { readonly [D in DataType]?: number } = { float8_e4m3fn: 448, float8_e5m2: 57344 };
const STORED = [...INTEGERS, "float8_e4m3fn", "float8_e5m2"] as const;

type Numbers = Float32Array;
type Inputs = readonly [input: Operand, scale: Operand | undefined, zeroPoint: Operand | undefined];

/** Computes the elements `from` up to `to` of a constant. Their parameters start at `at`, and lie `step` apart. */
type Run = (y: Numbers, x: Numbers, scales: Numbers, zeros: Numbers, ...run: [number, number, number, number]) => void;

const dequantizeRun: Run = (y, x, scales, zeros, from, to, at, step) => {
  for (let i = from, p = at; i < to; i++, p += step) y[i] = Math.fround(x[i] - zeros[p]) * scales[p];
};

function quantizeRun([least, most]: readonly number[]): Run {
  return (y, x, scales, zeros, from, to, at, step) => {
    for (let i = from, p = at; i < to; i++, p += step) {
      const steps = Math.fround(x[i] / scales[p]);
      const nearest = Math.round(steps);
      const whole = (nearest - steps === 0.5 ? nearest - (nearest & 1) : nearest) + zeros[p];
      y[i] = whole > least ? Math.min(whole, most) : least;
    }
  };
}

/** Weights come in hundreds of shapes, so they are converted with no kernel, and only when they are packed. */
function converted(inputs: Inputs, granularity: Granularity, dtype: DataType, run: Run): Operand | undefined {
  const [input, scale, zeroPoint] = inputs;
  const sources = inputs.filter((own) => own !== undefined);
  if (!sources.every(isConstant) || FLOAT8_LIMITS[input.dtype] || FLOAT8_LIMITS[dtype]) return undefined;
  const walk = runsOf(input, [scale, zeroPoint], granularity);
  if (!walk) return undefined;
  const recipe = `linear ${granularity.axis} ${granularity.blockSize} ${!scale}`;
  const fill = (result: TypedArray, x: Tensor, ...parameters: Tensor[]): void => {
    const count = Math.max(1, ...parameters.map(({ data }) => data.length));
    const [scales, zeros] = [scale ? parameters[0].data : [1], zeroPoint ? parameters[scale ? 1 : 0].data : [0]].map(
      (data) => (data.length === count ? data : new Float64Array(count).fill(data[0] as number)) as Numbers,
    );
    walk((from, to, at, step) => run(result as Numbers, x.data as Numbers, scales, zeros, from, to, at, step));
  };
  return deriveConstant(sources, recipe, pinned({ dtype, shape: input.shape }), fill);
}

/** A loaded value of any stored type as the f32 that it holds. */
function realOf(x: Value, dtype: DataType): Value {
  return FLOAT8_LIMITS[dtype] ? convertValue(x, dtype, "float32") : x.to("f32");
}

/** The options of {@link quantizeLinear}. */
export interface QuantizeLinearOptions extends Granularity, Required<OutputOptions> {
  /** An 8-bit float that is out of range becomes infinite or NaN, not the greatest that there is. */
  readonly overflows?: boolean;
  /** The float type to which the division's operands and result are rounded. Float32 by default. */
  readonly precision?: "float16" | "bfloat16" | "float32";
}

/** `input / scale`, rounded with ties to even, plus `zeroPoint`, and saturated to the type in `output`. */
export const quantizeLinear = defineOpenOperator(
  "quantizeLinear",
  ["input", "scale", "zeroPoint?"],
  (trace, inputs, options: QuantizeLinearOptions) => {
    const [input, scale, zeroPoint] = inputs;
    const { output = zeroPoint ?? { dtype: "uint8" }, overflows, precision = "float32" } = options;
    const { dtype } = output;
    for (const own of [input, scale]) requireType("the input and the scale", own, "float32");
    requireType("the output", output, ...STORED);
    if (zeroPoint) requireSameType([zeroPoint, output]);
    const limit = FLOAT8_LIMITS[dtype];
    const [least, most] = limit ? [-limit, limit] : integerRange(dtype);
    const rounded = (x: Value): Value => convertValue(convertValue(x, "float32", precision), precision, "float32");
    const formula = (x: Value, step: Value, zero: Value): Value => {
      const steps = step.literal === 1 ? rounded(x) : rounded(rounded(x).div(rounded(step)));
      if (limit) {
        const real = zeroPoint ? steps.add(realOf(zero, dtype)) : steps;
        return convertValue(overflows ? real : clamp(real, least, most), "float32", dtype);
      }
      if (dtype === "int32") return steps.round().add(zero.to("f32")).to("i32");
      const whole =
        zero.literal === undefined ? roundToInteger(steps, 0).add(zero) : roundToInteger(steps, Number(zero.literal));
      return dtype.endsWith("4") ? whole.max(least).min(most) : whole;
    };
    return (
      (precision === "float32" && converted(inputs, options, dtype, quantizeRun([least, most]))) ||
      mapWithParameters(trace, inputs, options, { dtype }, formula, { overflow: "clamp" })
    );
  },
  { options: ["axis", "blockSize", "overflows", "precision"] },
);

/**
 * `(input - zeroPoint) * scale`, as float32. The input holds integers, 8-bit floats, or sums that are float32 already.
 * The zero point has its type, or is float32.
 */
export const dequantizeLinear = defineOpenOperator(
  "dequantizeLinear",
  ["input", "scale", "zeroPoint?"],
  (trace, inputs, options: Granularity) => {
    const [input, scale, zeroPoint] = inputs;
    requireType("the input", input, ...STORED, "float32");
    requireType("the scale", scale, "float32");
    if (zeroPoint) requireType("the zero point", zeroPoint, input.dtype, "float32");
    const { dtype } = zeroPoint ?? input;
    const formula = (x: Value, step: Value, zero: Value): Value => {
      const real = realOf(x, input.dtype);
      return (zero.literal === 0 ? real : real.sub(realOf(zero, dtype))).mul(step);
    };
    return (
      converted(inputs, options, "float32", dequantizeRun) ??
      mapWithParameters(trace, inputs, options, { dtype: "float32" }, formula)
    );
  },
  { options: ["axis", "blockSize"] },
);

/** The scale and the uint8 zero point with which 256 levels just cover a tensor's values and 0. */
export const chooseQuantization = defineOpenOperator("chooseQuantization", ["input"], (trace, [input]) => {
  requireType("the input", input, "float32");
  const outputs = (["float32", "uint8"] as const).map((dtype): Operand => newOperand({ dtype, shape: [] }));
  findExtremes(trace, input, outputs, (least, most, scale, zeroPoint) => {
    const step = most.eq(least).select(1, most.sub(least).div(255));
    scale.store(0, step);
    zeroPoint.store(0, roundToInteger(least.div(step).neg(), 0), { saturate: true });
  });
  return outputs;
});

/** 8-bit integers less their zero point, as the int16 that integer products take. */
export const centre = defineOpenOperator(
  "centre",
  ["input", "zeroPoint?"],
  (trace, [input, zeroPoint], options: Pick<Granularity, "axis">) => {
    requireType("the input", input, "int8", "uint8");
    if (zeroPoint) requireSameType([input, zeroPoint]);
    return (
      converted([input, undefined, zeroPoint], options, "int16", dequantizeRun) ??
      mapWithParameters(trace, [input, zeroPoint], options, { dtype: "int16" }, (x, zero) => x.sub(zero), {
        overflow: "none",
      })
    );
  },
  { options: ["axis"] },
);
