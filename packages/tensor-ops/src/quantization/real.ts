import { dequantizeValue } from "@kernlet/convert";
import { constant, tanh, type Value } from "@kernlet/kerngen";
import { sameQuantization, type TensorType } from "@kernlet/tensor-types";
import { roundTiesUp, roundToInteger } from "../formulas/math.ts";
import { map } from "../layout/map.ts";
import { invalidArgument, isQuantized, perTensor, requireType } from "../operator/checks.ts";
import type { OutputOptions } from "../operator/signature.ts";
import type { Size } from "../sizes/arithmetic.ts";
import type { Operand } from "../trace/operand.ts";
import type { Formula } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";

/** A function applied to an operator's result. `relu1` clamps to [-1, 1]. */
export type Activation = "relu" | "relu6" | "relu1" | "tanh";

/** The options of an operator that can end in an activation. */
export interface ActivationOptions extends OutputOptions {
  readonly activation?: Activation;
}

/** The range to which each activation limits its result. */
export const ACTIVATION_RANGES: Readonly<Record<Activation, readonly [number, number]>> = {
  relu: [0, Infinity],
  relu6: [0, 6],
  relu1: [-1, 1],
  tanh: [-1, 1],
};

/** Limits a value to a range. NaN stays NaN. */
export function clamp(x: Value, least: number, most: number): Value {
  const raised = least === -Infinity ? x : constant(x.element, least).max(x);
  return most === Infinity ? raised : constant(x.element, most).min(raised);
}

/** The formula of an activation. */
export function activationFormula(activation: Activation | undefined): (x: Value) => Value {
  if (activation === undefined) return (x) => x;
  if (!Object.hasOwn(ACTIVATION_RANGES, activation)) throw invalidArgument(`there is no activation "${activation}"`);
  return activation === "tanh" ? tanh : (x) => clamp(x, ...ACTIVATION_RANGES[activation]);
}

/** The type of a result that is like `input` unless the options say otherwise. */
export function resultType(input: Omit<TensorType, "shape">, { output }: OutputOptions): Omit<TensorType, "shape"> {
  if (!isQuantized(input)) return { dtype: input.dtype };
  const { dtype, quantization } = output ?? input;
  requireType("the output", { dtype, quantization }, "quantized");
  return { dtype, quantization };
}

/** How a formula on real numbers is carried out. */
export interface RealOptions {
  /** The formula uses 64-bit values of its own. */
  readonly wide?: boolean;
  /**
   * An 8-bit result midway between two steps takes the greater one, not the even one. Where scales differ by a power
   * of two, up to half of all results are such ties, so a model would drift from engines that shift integers.
   */
  readonly tiesUp?: boolean;
}

/** Like `map`, but quantized inputs reach the formula as the float32 they stand for, and a quantized result leaves as one. */
export function mapReal<S extends Size>(
  trace: Trace,
  inputs: readonly Operand<S>[],
  type: Omit<TensorType, "shape">,
  formula: Formula,
  { wide = false, tiesUp = false }: RealOptions = {},
): Operand<S> {
  // Beside a quantized input, one of the same type cannot stand for itself.
  const quantizedTypes = inputs.filter(isQuantized).map(({ dtype }) => dtype);
  const scales = inputs.map((input) => (quantizedTypes.includes(input.dtype) ? perTensor("input", input) : undefined));
  const output = isQuantized(type) ? perTensor("output", type) : undefined;
  const round = tiesUp && type.dtype !== "int16" ? roundTiesUp : roundToInteger;
  const real: Formula = (...values) => {
    const result = formula(
      ...values.map((x, i) => (scales[i] ? dequantizeValue(x, scales[i].scale, scales[i].zeroPoint) : x)),
    );
    return output ? round(result.mul(1 / output.scale), output.zeroPoint) : result;
  };
  return map(trace, inputs, type, real, { overflow: output ? "clamp" : "wrap", wide });
}

/** A quantized operand as float32, and any other as it is. */
export function toReal<S extends Size>(trace: Trace, input: Operand<S>): Operand<S> {
  return isQuantized(input) ? mapReal(trace, [input], { dtype: "float32" }, (x) => x) : input;
}

/** An operand whose integers stand for themselves, whatever quantization it carries. */
export function unquantized<S extends Size>(input: Operand<S>): Operand<S> {
  return { ...input, quantization: undefined };
}

/** An operand after an activation and as `type`, quantized or requantized if need be. */
export function finish<S extends Size>(
  trace: Trace,
  input: Operand<S>,
  type: Omit<TensorType, "shape">,
  activation?: Activation,
  manner?: RealOptions,
): Operand<S> {
  const isSame = input.dtype === type.dtype && sameQuantization(input.quantization, type.quantization);
  return isSame && !activation ? input : mapReal(trace, [input], type, activationFormula(activation), manner);
}
