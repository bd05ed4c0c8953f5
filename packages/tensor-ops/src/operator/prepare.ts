import { portableWasmTarget } from "@kernlet/kerngen";
import { KernletError, type Tensor, type TensorType, zeros } from "@kernlet/tensor-types";
import type { OpenSize } from "../sizes/arithmetic.ts";
import { pinned } from "../sizes/shapes.ts";
import { copiedConstants, isPlainCopy } from "../trace/carry-copy.ts";
import { evaluate } from "../trace/evaluate.ts";
import { Executable } from "../trace/execute.ts";
import {
  constantOf,
  constantValue,
  type FixedOperand,
  hasKnownShape,
  isConstant,
  isKnown,
  lazyConstant,
  type Operand,
  remember,
} from "../trace/operand.ts";
import { writesOf } from "../trace/steps.ts";
import { Trace } from "../trace/trace.ts";
import { checkOptions } from "./options.ts";
import { type InputName, integersOf, nameAt, needsValue, plainName, takesIntegers } from "./signature.ts";

/** A folded constant up to this size is kept. A larger one is computed when it is read, and then let go. */
const MOST_KEPT_BYTES = 4096;
/** Up to this size, JavaScript has moved a constant's elements before a kernel would be ready to. */
const MOST_COPIED_BYTES = 2 ** 17;
/** Past this many constants made one from another, a result is kept whatever its size. */
const DEEPEST_FOLD = 4;

/** Positions along an axis of one input give those along an axis of the only output, and no others. */
export interface Banding {
  readonly input: number;
  readonly axis: number;
  /** It may count from the end. */
  readonly outputAxis: number;
}

/** An operator as a compiler sees it, with its inputs in a flat list. */
export interface OperatorDefinition {
  readonly name: string;
  readonly inputs: readonly InputName[];
  /** The names of its options besides `output`. Any other is refused, unless there is no list. */
  readonly options?: readonly string[];
  /** Whether the same inputs may give other results, so that it must not be run ahead of time. */
  readonly impure?: boolean;
  /** Whether `prepare` takes operands whose sizes are open. If not, they are pinned. */
  readonly takesOpenSizes?: boolean;
  /** The ways in which a direct call on inputs of these types may be done a band at a time. */
  bands?(inputs: readonly (TensorType | undefined)[], options: never): readonly Banding[];
  /** Checks the inputs, adds steps to the trace and returns the outputs. */
  prepare(trace: Trace, inputs: never, options: never): Operand | readonly Operand[];
}

type Inputs = readonly (Operand | undefined)[];

/** Text that differs whenever the data does. */
export function describe(data: unknown): string {
  return JSON.stringify(data, (_, item: unknown) =>
    typeof item === "bigint" || (typeof item === "number" && (!Number.isFinite(item) || Object.is(item, -0)))
      ? `#${item} ${Object.is(item, -0)}`
      : item,
  );
}

function structure({ inputs: names, takesOpenSizes }: OperatorDefinition, inputs: Inputs): unknown[] {
  if (!takesOpenSizes) for (const input of inputs) if (input) pinned(input);
  if (inputs.some((input, position) => input && nameAt(names, position) === undefined)) {
    throw new KernletError("InvalidArgument", `expected at most ${names.length} inputs, got ${inputs.length}`);
  }
  return names.map((name, position) => {
    const given = name.startsWith("...") ? inputs.slice(position) : [inputs[position]];
    const [input] = given;
    if (!input || given.includes(undefined)) {
      if (name.endsWith("?")) return undefined;
      throw new KernletError("InvalidArgument", `the input "${plainName(name)}" is missing`);
    }
    if (name.startsWith("...")) return given;
    if (!needsValue(name) || name.includes(":known")) return input;
    const sizes = name.includes(":sizes") && input.dtype !== "bool" && input.storage.follows?.elements;
    if (sizes) return [...sizes];
    return takesIntegers(name) ? integersOf(plainName(name), constantValue(input)) : constantValue(input);
  });
}

/** Calls an operator's `prepare`, and says whether it gave a list. */
export function prepareUnfolded(
  trace: Trace,
  operator: OperatorDefinition,
  inputs: Inputs,
  options: object,
): Operand | readonly Operand[] {
  return operator.prepare(trace, structure(operator, inputs) as never, options as never);
}

function fold(trace: Trace, operator: OperatorDefinition, inputs: Inputs, options: object): readonly FixedOperand[] {
  // Portable code gives the same constants on every machine.
  const own = new Trace(portableWasmTarget, trace.memoryLimit);
  const outputs = [prepareUnfolded(own, operator, inputs, options)].flat().map(pinned);
  // No step writes an empty tensor, and what is made of it must still count as a constant.
  const asConstant = (output: FixedOperand): FixedOperand =>
    isConstant(output) || !output.shape.includes(0)
      ? output
      : constantOf(zeros(output.dtype, output.shape, output.quantization));
  if (own.steps.length === 0) return outputs.map(asConstant);
  const evaluated = evaluate(own.steps, outputs);
  if (evaluated) return evaluated.map(pinned);
  const bytes = [...new Set(own.steps.flatMap(writesOf))].reduce((sum, { byteLength }) => sum + byteLength, 0);
  if (bytes > trace.memoryLimit) {
    throw new KernletError("MemoryLimit", `a constant needs ${bytes} bytes, and memoryLimit is ${trace.memoryLimit}`);
  }
  const isCopying = bytes <= MOST_COPIED_BYTES && own.steps.every(isPlainCopy);
  const compute = (): Tensor[] =>
    isCopying ? copiedConstants(own.steps, outputs) : new Executable(own, [], outputs).run([]);
  const depth = 1 + inputs.reduce((deepest, input) => Math.max(deepest, input?.storage.depth ?? 0), 0);
  if (bytes <= MOST_KEPT_BYTES || depth > DEEPEST_FOLD || outputs.length > 1 || !outputs.every(hasKnownShape)) {
    return compute().map(constantOf);
  }
  return [lazyConstant(outputs[0], () => compute()[0], { depth })];
}

/** Prepares an operator whose results follow from an open size, and works them out now if they are sizes themselves. */
function follow(
  trace: Trace,
  operator: OperatorDefinition,
  inputs: Inputs,
  options: object,
  size: OpenSize,
): readonly Operand[] {
  const first = trace.steps.length;
  const outputs = [prepareUnfolded(trace, operator, inputs, options)].flat();
  const evaluated = evaluate(trace.steps.slice(first), outputs);
  // The steps stay in case a kernel reads the results, but their checks have been made.
  if (evaluated)
    trace.steps.push(...trace.steps.splice(first).filter((step) => step.kind !== "kernel" || !step.failure));
  for (const output of outputs) if (!isConstant(output) && hasKnownShape(output)) output.storage.follows ??= { size };
  return evaluated ?? outputs;
}

/** Adds an operator to a trace and returns its outputs. On constants alone, it adds nothing and returns constants. */
export function prepare(
  trace: Trace,
  operator: OperatorDefinition,
  inputs: Inputs,
  options: object,
): readonly Operand[] {
  checkOptions(operator.options, options);
  const present = inputs.filter((input) => input !== undefined);
  if (operator.impure || !present.every(isKnown)) return [prepareUnfolded(trace, operator, inputs, options)].flat();
  const follows = present.find(({ storage }) => storage.follows)?.storage.follows;
  if (follows) return follow(trace, operator, inputs, options, follows.size);
  // Lists of integers are made anew for each trace, so they count by their values.
  const isList = (position: number): boolean => takesIntegers(nameAt(operator.inputs, position) ?? "");
  const known = inputs.map((input, i) => input && (isList(i) ? constantValue(input) : [input.quantization]));
  const sources = inputs.filter((input, i): input is Operand => input !== undefined && !isList(i));
  const recipe = describe([operator.name, options, known]);
  return remember(sources.length > 0 ? sources : present, recipe, () => fold(trace, operator, inputs, options));
}
