import { portableWasmTarget } from "@kernlet/kerngen";
import { KernletError, type Tensor, type TensorType } from "@kernlet/tensor-types";
import { Executable } from "../trace/execute.ts";
import {
  constantOf,
  constantValue,
  hasKnownShape,
  isConstant,
  lazyConstant,
  type Operand,
  remember,
} from "../trace/operand.ts";
import { writesOf } from "../trace/steps.ts";
import { Trace } from "../trace/trace.ts";
import { type InputName, integersOf, nameAt, needsValue, plainName } from "./signature.ts";

/** A folded constant up to this size is kept. A larger one is computed when it is read, and then let go. */
const MOST_KEPT_BYTES = 4096;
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
  /** Whether the same inputs may give other results, so that it must not be run ahead of time. */
  readonly impure?: boolean;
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

function structure(names: readonly InputName[], inputs: Inputs): unknown[] {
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
    if (!needsValue(name)) return input;
    return name.includes(":ints") ? integersOf(plainName(name), constantValue(input)) : constantValue(input);
  });
}

/** Calls an operator's `prepare`, and says whether it gave a list. */
export function prepareUnfolded(
  trace: Trace,
  operator: OperatorDefinition,
  inputs: Inputs,
  options: object,
): Operand | readonly Operand[] {
  return operator.prepare(trace, structure(operator.inputs, inputs) as never, options as never);
}

function fold(trace: Trace, operator: OperatorDefinition, inputs: Inputs, options: object): readonly Operand[] {
  // Portable code gives the same constants on every machine.
  const own = new Trace(portableWasmTarget, trace.memoryLimit);
  const outputs = [prepareUnfolded(own, operator, inputs, options)].flat();
  if (own.steps.length === 0) return outputs;
  const bytes = [...new Set(own.steps.flatMap(writesOf))].reduce((sum, { byteLength }) => sum + byteLength, 0);
  if (bytes > trace.memoryLimit) {
    throw new KernletError("MemoryLimit", `a constant needs ${bytes} bytes, and memoryLimit is ${trace.memoryLimit}`);
  }
  const compute = (): Tensor[] => new Executable(own, [], outputs).run([]);
  const depth = 1 + inputs.reduce((deepest, input) => Math.max(deepest, input?.storage.depth ?? 0), 0);
  if (bytes <= MOST_KEPT_BYTES || depth > DEEPEST_FOLD || outputs.length > 1 || !outputs.every(hasKnownShape)) {
    return compute().map(constantOf);
  }
  return [lazyConstant(outputs[0], () => compute()[0], { depth })];
}

/** Adds an operator to a trace and returns its outputs. On constants alone, it adds nothing and returns constants. */
export function prepare(
  trace: Trace,
  operator: OperatorDefinition,
  inputs: Inputs,
  options: object,
): readonly Operand[] {
  const present = inputs.filter((input) => input !== undefined);
  if (operator.impure || !present.every(isConstant)) return [prepareUnfolded(trace, operator, inputs, options)].flat();
  const recipe = describe([operator.name, options, inputs.map((input) => input && [input.quantization])]);
  return remember(present, recipe, () => fold(trace, operator, inputs, options));
}
