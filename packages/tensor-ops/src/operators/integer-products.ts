// Sums of products of 8-bit integers, each less a zero point that may be known only when the model runs.
// With an `output` of int32 they wrap. With one of float32 they do not, and a bias must be within 2^30.
import type { Value } from "@kernlet/kerngen";
import { integerRange, type Quantization } from "@kernlet/tensor-types";
import { map } from "../layout/map.ts";
import { requireRank, requireSameType, requireType } from "../operator/checks.ts";
import { defineOpenOperator, type Operator, operatorOf } from "../operator/define.ts";
import { prepare } from "../operator/prepare.ts";
import type { OutputOptions, Prepared } from "../operator/signature.ts";
import { isSingle } from "../quantization/parameters.ts";
import { multiplyMatrices } from "../schedules/dispatch.ts";
import { atLeast, equal, type Size } from "../sizes/arithmetic.ts";
import { countOf, pinAll, pinned } from "../sizes/shapes.ts";
import { constantValue, deriveConstant, isConstant, type Operand, remember, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { type ConvolutionOptions, convolution } from "./convolution.ts";
import { centre } from "./linear-quantization.ts";
import { type MatmulOptions, matmul } from "./matrices.ts";
import { transposeConvolution } from "./transposed-any-rank.ts";

/** `centred` is what {@link centre} makes of the input. Several products can share it, and one that takes bytes ignores it. */
const INPUTS = ["input", "weights", "inputZero?", "weightsZero?", "centred?", "bias?"] as const;
const INT32 = { dtype: "int32" } as const;
const FLOAT32 = { dtype: "float32" } as const;
const LARGEST_PRODUCT = 255 * 255;

function stepsFrom(zeroPoint: number): Quantization {
  return { scale: 1, zeroPoint };
}

/** The one number that a zero point holds throughout, if it is a constant. */
function uniformZero(zeroPoint: Operand | undefined): number | undefined {
  if (!zeroPoint || !isConstant(zeroPoint)) return zeroPoint ? undefined : 0;
  const data = constantValue(zeroPoint).data as Int8Array;
  return data.every((own) => own === data[0]) ? data[0] : undefined;
}

/** Integers as a product takes them: as they are, with a quantization, where one known zero point serves, and else centred. */
function asFactor(
  trace: Trace,
  stored: Operand,
  zeroPoint: Operand | undefined,
  axis: number,
  centred?: Operand,
): Operand {
  requireType("each factor", stored, "int8", "uint8");
  if (zeroPoint) requireSameType([stored, zeroPoint]);
  const zero = uniformZero(zeroPoint);
  const factor = zero === undefined ? (centred ?? centre.on(trace, stored, zeroPoint, { axis })[0]) : stored;
  return { ...factor, quantization: stepsFrom(zero ?? 0) };
}

/** Has `multiply` work on integers, or on floats if the result is float32 and so many products might not fit int32. */
function sumProducts(
  trace: Trace,
  factors: readonly [input: Operand, weights: Operand, bias?: Operand],
  depth: Size,
  { output = INT32 }: OutputOptions,
  multiply: (input: Operand, weights: Operand, bias?: Operand) => Operand,
): Operand {
  requireType("the output", output, "int32", "float32");
  const toFloats = (own: Operand): Operand =>
    map(trace, [own], FLOAT32, (x) => x.sub((own.quantization?.zeroPoint as number) ?? 0).to("f32"));
  const [input, weights, bias] = factors;
  if (output.dtype === "int32") return multiply(...factors);
  if (atLeast(Math.floor(2 ** (bias ? 30 : 31) / LARGEST_PRODUCT), depth)) return toFloats(multiply(...factors));
  return multiply(toFloats(input), toFloats(weights), bias && toFloats(bias));
}

/**
 * A convolution on integers, with the same options.
 * @param outputAxis The filter's axis of outputs, for which there may be a zero point each.
 * @__NO_SIDE_EFFECTS__
 */
function onIntegers<Options extends ConvolutionOptions>(
  name: string,
  operator: Operator<readonly ["input", "filter", "bias?"], Options>,
  outputAxis: number,
): Operator<typeof INPUTS, Options> {
  const prepareInputs = (trace: Trace, inputs: Prepared<typeof INPUTS, Size>, options: Options): Operand => {
    const [input, filter, inputZero, filterZero, centred, bias] = inputs;
    requireRank("the filter", filter, 3, 5);
    const factors = [
      asFactor(trace, input, inputZero, 1, centred),
      asFactor(trace, filter, filterZero, outputAxis),
      bias,
    ] as const;
    const multiply = (...operands: (Operand | undefined)[]): Operand =>
      prepare(trace, operator.definition, operands, { ...options, output: INT32 })[0];
    return sumProducts(trace, factors, countOf(filter.shape.toSpliced(outputAxis, 1)), options, multiply);
  };
  const options = operator.definition.options?.filter((option) => option !== "activation");
  return operatorOf(name, INPUTS, prepareInputs, { options, takesOpenSizes: true });
}

/** {@link convolution} on integers. The filter may have a zero point for each position along its first axis. */
export const integerConvolution = onIntegers("integerConvolution", convolution, 0);

/** {@link transposeConvolution} on integers. The filter may have a zero point for each position along its second axis. */
export const integerTransposeConvolution = onIntegers("integerTransposeConvolution", transposeConvolution, 1);

/** Whether the target's 8-bit dot product takes these weights. On Arm, two of -128 in a row would overflow it. */
function suitsBytes({ target: { byteDot } }: Trace, weights: Operand): boolean {
  const zeroPoint = weights.dtype === "uint8" ? 128 : 0;
  const isSigned = weights.dtype.endsWith("int8") && weights.quantization?.zeroPoint === zeroPoint;
  if (!byteDot || !isSigned || !isConstant(weights) || weights.shape.length !== 2) return false;
  const lacksLeast = (): boolean => !(constantValue(weights).data as Int8Array).includes(zeroPoint - 128);
  return (
    byteDot === "u8" || remember([weights], "lacks -128", () => (lacksLeast() ? [pinned(weights)] : [])).length > 0
  );
}

/** Multiplies without widening, and makes up for the zero point afterwards: `sum((x - p) * w) = sum(x * w) - p * sum(w)`. */
function multiplyBytes(
  trace: Trace,
  a: Operand,
  b: Operand,
  inputZero: Operand | undefined,
  transposed: boolean,
): Operand {
  const dtype = trace.target.byteDot === "u8" ? "uint8" : "int8";
  const shift = integerRange(dtype)[0] - integerRange(a.dtype)[0];
  const bytes = shift ? map(trace, [a], { dtype }, (x) => x.add(shift), { overflow: "none" }) : a;
  const zeroPoint = b.quantization?.zeroPoint as number;
  const sums = multiplyMatrices(trace, { a: { ...bytes, quantization: stepsFrom(0) }, b, transposed, zeroPoint });
  const [height, width] = pinAll(b.shape);
  const type = { ...INT32, shape: [transposed ? height : width] };
  const totals = deriveConstant([b], `totals ${transposed}`, type, (result, { data }) => {
    const [columns, weights] = [result as Int32Array, data as Int8Array];
    for (let y = 0, at = 0; y < height; y++) {
      for (let x = 0; x < width; x++) columns[transposed ? y : x] += weights[at++] - zeroPoint;
    }
  });
  const zeros = inputZero ? [reshaped(inputZero, [])] : [];
  return map(trace, [sums, totals, ...zeros], INT32, (sum, total, zero?: Value) =>
    sum.sub(total.mul(zero?.add(shift) ?? shift)),
  );
}

/** {@link matmul} on integers. The input may have a zero point for each row, and the weights one for each column. */
export const integerMatmul = defineOpenOperator(
  "integerMatmul",
  ["input", "weights", "inputZero?", "weightsZero?", "centred?"],
  (trace, [input, weights, inputZero, weightsZero, centred], options: Omit<MatmulOptions, "activation">) => {
    for (const own of [input, weights]) requireRank("each factor", own, 1, Infinity);
    const { transposeA, transposeB = false } = options;
    const wide = centred ?? centre.on(trace, input, inputZero, { axis: transposeA ? -1 : -2 })[0];
    const factors = [
      { ...wide, quantization: stepsFrom(0) },
      asFactor(trace, weights, weightsZero, transposeB ? -2 : -1),
    ] as const;
    const depth = weights.shape.at(transposeB ? -1 : -2) ?? weights.shape[0];
    const hasPlainRows = !transposeA && input.shape.length > 1 && equal(input.shape[input.shape.length - 1], depth);
    return sumProducts(trace, factors, depth, options, (a, b) =>
      hasPlainRows && (!inputZero || isSingle(inputZero)) && suitsBytes(trace, b)
        ? multiplyBytes(trace, input, b, inputZero, transposeB)
        : matmul.on(trace, a, b, { ...options, output: INT32 })[0],
    );
  },
  { options: ["transposeA", "transposeB", "takesVectors"] },
);
