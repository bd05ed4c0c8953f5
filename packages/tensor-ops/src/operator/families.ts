import type { Value } from "@kernlet/kerngen";
import {
  type ActivationOptions,
  activationFormula,
  mapReal,
  type RealOptions,
  resultType,
} from "../quantization/real.ts";
import type { Size } from "../sizes/arithmetic.ts";
import type { Operand } from "../trace/operand.ts";
import type { Formula } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";
import { isQuantized, requireSameType, requireType, type TypeClass } from "./checks.ts";
import { defineOpenOperator, type Operator, operatorOf } from "./define.ts";
import type { Agreeing, Listing } from "./options.ts";
import type { InputName, OutputOptions, Prepared } from "./signature.ts";
import { withStringsAsIds } from "./strings.ts";

/** The types that hold real numbers. A formula sees both as float32. */
export const REALS: readonly TypeClass[] = ["float32", "quantized"];
/** Reals, and float64. */
export const FLOATS: readonly TypeClass[] = ["float32", "float64", "quantized"];
/** Reals, and integers that stand for themselves. */
export const NUMBERS: readonly TypeClass[] = ["float32", "float64", "quantized", "integer"];
/** The inputs of arithmetic, either of which may be a plain number. */
export const PAIR = ["a|number", "b|number"] as const;

/** The inputs that decide the type. Beside a quantized one, a float32 scalar stands for the real number that it is. */
function typedInputs(inputs: readonly Operand[]): readonly Operand[] {
  const typed = inputs.some(isQuantized)
    ? inputs.filter(({ dtype, shape }) => dtype !== "float32" || shape.length > 0)
    : inputs;
  requireSameType(typed);
  return typed;
}

/** Applies a formula to inputs of one allowed type that are broadcast together, and then any activation. */
export function elementwise<S extends Size>(
  trace: Trace,
  inputs: readonly Operand<S>[],
  types: readonly TypeClass[],
  formula: Formula,
  options: ActivationOptions,
  manner?: RealOptions,
): Operand<S> {
  const typed = typedInputs(inputs);
  for (const input of typed) requireType("the input", input, ...types);
  if (options.activation) requireType("the input of an activation", inputs[0], ...NUMBERS);
  if (options.activation === "tanh") requireType("the input of tanh", inputs[0], ...REALS);
  const activate = activationFormula(options.activation);
  return mapReal(trace, inputs, resultType(typed[0], options), (...values) => activate(formula(...values)), manner);
}

/**
 * An element-wise operator of one input.
 * @__NO_SIDE_EFFECTS__
 */
export function unary<Options extends OutputOptions = OutputOptions, const Keys extends readonly string[] = []>(
  name: string,
  types: readonly TypeClass[],
  formula: (x: Value, options: Options) => Value & NoInfer<Agreeing<Options, Keys>>,
  { options, ...manner }: Listing<Keys> & RealOptions = {},
): Operator<["input"], Options> {
  const prepare = (trace: Trace, inputs: readonly Operand[], given: Options): Operand =>
    elementwise(
      trace,
      inputs,
      types,
      trace.formula(name, (x) => formula(x, given)),
      given,
      manner,
    );
  return operatorOf(name, ["input"], prepare, { options, takesOpenSizes: true });
}

/**
 * An element-wise operator of two inputs, which are broadcast together.
 * @__NO_SIDE_EFFECTS__
 */
export function binary(
  name: string,
  types: readonly TypeClass[],
  formula: (a: Value, b: Value) => Value,
  manner?: RealOptions,
): Operator<typeof PAIR, ActivationOptions> {
  return defineOpenOperator(
    name,
    PAIR,
    (trace, inputs, options: ActivationOptions) => elementwise(trace, inputs, types, formula, options, manner),
    { options: ["activation"] },
  );
}

/**
 * An element-wise test of two inputs, which are broadcast together. Quantized ones are compared as real numbers.
 * @__NO_SIDE_EFFECTS__
 */
export function comparison(
  name: string,
  types: readonly TypeClass[],
  test: (a: Value, b: Value) => Value,
): Operator<typeof PAIR> {
  return defineOpenOperator(name, PAIR, (trace, inputs) => {
    requireType("the input", typedInputs(inputs)[0], ...types);
    return withStringsAsIds(trace, inputs, (withIds) => mapReal(trace, withIds, { dtype: "bool" }, test));
  });
}

/**
 * An operator that only moves elements, and so takes every type, and open sizes. Strings reach `prepare` as int32 ids, with 0 for
 * the empty string. A result keeps a per-tensor quantization, and loses one that is tied to an axis.
 * @__NO_SIDE_EFFECTS__
 */
export function movement<
  const Names extends readonly InputName[],
  Options = OutputOptions,
  Result extends Operand | readonly Operand[] = Operand,
  const Keys extends readonly string[] = [],
>(
  name: string,
  names: Names,
  prepare: (trace: Trace, inputs: Prepared<Names, Size>, options: Options) => Result & NoInfer<Agreeing<Options, Keys>>,
  traits?: Listing<Keys>,
): Operator<Names, Options, Result> {
  const untie = (output: Operand): Operand =>
    output.quantization?.axis === undefined ? output : { ...output, quantization: undefined };
  const prepareAny = (trace: Trace, inputs: Prepared<Names, Size>, options: Options): Result => {
    const result: Result = withStringsAsIds(trace, inputs, (withIds) => prepare(trace, withIds, options));
    return ("storage" in result ? untie(result) : result.map(untie)) as Result;
  };
  return operatorOf(name, names, prepareAny, { ...traits, takesOpenSizes: true });
}
