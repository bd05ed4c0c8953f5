import { type DataType, type Tensor, type TensorType, tensor } from "@kernlet/tensor-types";
import { directCaller } from "../direct/call.ts";
import type { PreparedTensor } from "../direct/prepared-tensor.ts";
import type { Size } from "../sizes/arithmetic.ts";
import { constantOf, type FixedOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { isQuantized } from "./checks.ts";
import type { Agreeing, Listing } from "./options.ts";
import { type OperatorDefinition, prepare } from "./prepare.ts";
import { type Arguments, type InputName, type OutputOptions, type Prepared, takesIntegers } from "./signature.ts";

/** An operator. Call it on plain tensors; it compiles a kernel for their shapes the first time it sees them. */
export interface Operator<
  Names extends readonly InputName[],
  Options = OutputOptions,
  Result extends Operand | readonly Operand[] = Operand,
> {
  (
    ...args: Arguments<Names, Tensor | PreparedTensor, Options>
  ): Result extends Operand ? Tensor : { [I in keyof Result]: Tensor };
  /** Uses the operator as a part of another, and returns all of its outputs. */
  on(trace: Trace, ...args: Arguments<Names, FixedOperand, Options>): readonly FixedOperand[];
  /** The same, for operands whose sizes may be open. */
  on(trace: Trace, ...args: Arguments<Names, Operand, Options>): readonly Operand[];
  readonly definition: OperatorDefinition;
}

function isOptions(argument: unknown): argument is object {
  if (typeof argument !== "object" || argument === null || "length" in argument) return false;
  return !("data" in argument || "storage" in argument || "prepared" in argument);
}

/** The type that a plain number takes: that of the tensor beside it, or float32 beside a quantized one or none. */
function numberType(names: readonly InputName[], args: readonly unknown[]): DataType {
  const other = args.find((argument, i) => names[i]?.endsWith("|number") && typeof argument === "object") as TensorType;
  return other?.dtype && !isQuantized(other) ? other.dtype : "float32";
}

/** Splits a call's arguments into a flat list of inputs, with plain numbers made into tensors, and the options. */
function splitArguments(
  names: readonly InputName[],
  args: readonly unknown[],
  wrap: (numbers: Tensor) => unknown,
): [inputs: unknown[], options: object] {
  const last = args.at(-1);
  const inputs = (isOptions(last) ? args.slice(0, -1) : args).flatMap((argument, position) => {
    const name = names[position] ?? "";
    if (name.startsWith("...")) return argument;
    if (name.endsWith("|number") && (typeof argument === "number" || typeof argument === "bigint")) {
      return [wrap(tensor(numberType(names, args), [], [argument]))];
    }
    if (!takesIntegers(name) || !(typeof argument === "number" || Array.isArray(argument))) return [argument];
    const numbers = [argument].flat(2) as number[];
    return [wrap(tensor("int64", [numbers.length], numbers))];
  });
  return [inputs, isOptions(last) ? last : {}];
}

/**
 * What the `define` functions share. It takes the list of options on trust.
 * @__NO_SIDE_EFFECTS__
 */
export function operatorOf<Names extends readonly InputName[], Options, Result extends Operand | readonly Operand[]>(
  name: string,
  inputs: Names,
  prepareInputs: OperatorDefinition["prepare"],
  traits: Pick<OperatorDefinition, "bands" | "options" | "takesOpenSizes"> | undefined,
): Operator<Names, Options, Result> {
  const definition: OperatorDefinition = {
    name,
    inputs,
    prepare: prepareInputs,
    ...traits,
    options: traits?.options ?? [],
  };
  const call = directCaller(definition);
  const on = (trace: Trace, ...args: unknown[]): readonly Operand[] => {
    const [operands, options] = splitArguments(inputs, args, constantOf);
    return prepare(trace, definition, operands as Operand[], options);
  };
  const operator = (...args: unknown[]): unknown => call(...splitArguments(inputs, args, (numbers) => numbers));
  return Object.assign(operator, { on, definition }) as Operator<Names, Options, Result>;
}

/**
 * Describes an operator, once, for direct calls and for compilers alike. Its `prepare` checks the inputs, adds
 * steps to the trace through the kernel families, and returns the output or a list of them.
 * It gets numbers for all sizes, so a model is compiled again for each shape that reaches it.
 * If it has options besides `output`, `traits.options` must name them all.
 * @__NO_SIDE_EFFECTS__
 */
export function defineOperator<
  const Names extends readonly InputName[],
  Options = OutputOptions,
  Result extends Operand | readonly Operand[] = Operand,
  const Keys extends readonly string[] = [],
>(
  name: string,
  inputs: Names,
  prepareInputs: (trace: Trace, inputs: Prepared<Names>, options: Options) => Result & NoInfer<Agreeing<Options, Keys>>,
  traits?: Listing<Keys> & Pick<OperatorDefinition, "bands">,
): Operator<Names, Options, Result> {
  return operatorOf(name, inputs, prepareInputs, traits);
}

/**
 * Like {@link defineOperator}, for a `prepare` that takes open sizes, and pins those that it needs as numbers.
 * @__NO_SIDE_EFFECTS__
 */
export function defineOpenOperator<
  const Names extends readonly InputName[],
  Options = OutputOptions,
  Result extends Operand | readonly Operand[] = Operand,
  const Keys extends readonly string[] = [],
>(
  name: string,
  inputs: Names,
  prepareInputs: (
    trace: Trace,
    inputs: Prepared<Names, Size>,
    options: Options,
  ) => Result & NoInfer<Agreeing<Options, Keys>>,
  traits?: Listing<Keys> & Pick<OperatorDefinition, "bands">,
): Operator<Names, Options, Result> {
  return operatorOf(name, inputs, prepareInputs, { ...traits, takesOpenSizes: true });
}
