import type { Subgraph, Value } from "@kernlet/graph";
import type { Deferred } from "@kernlet/runtime";
import {
  constantOf,
  describe,
  hasKnownShape,
  isConstant,
  lazyConstant,
  newOperand,
  type Operand,
  Trace,
} from "@kernlet/tensor-ops/authoring";
import { copyTensor, formatType, quote, type Tensor, type TensorType, typeOf } from "@kernlet/tensor-types";
import { lower } from "../lower/program.ts";
import type { Context, Region, Specialized } from "./context.ts";
import type { Frame } from "./intrinsic.ts";
import { asDeclared, traceNode, valuesNeeded } from "./trace-node.ts";

/** One operand for each of a graph's constants, whatever shapes it is compiled for, so that they are packed once. */
const constants = new WeakMap<Value, Operand>();
const lastReads = new WeakMap<Subgraph, number[]>();

function graphConstant(value: Value): Operand {
  const operand = constants.get(value) ?? lazyConstant(value, value.read as () => Tensor);
  constants.set(value, operand);
  return operand;
}

/** For each value, the last node that reads it. */
function lastReadsOf(subgraph: Subgraph): number[] {
  let last = lastReads.get(subgraph);
  if (!last) {
    last = subgraph.values.map(() => -1);
    for (const [at, { inputs }] of subgraph.nodes.entries())
      for (const value of inputs) if (value !== undefined) last[value] = at;
    for (const value of subgraph.outputs) last[value] = Infinity;
    lastReads.set(subgraph, last);
  }
  return last;
}

/**
 * Compiles a region for arguments of certain types. Where a shape depends on data, the program ends, and passes
 * all that is still needed on to the deferred rest.
 * @param given The data of the parameters that are to count as constants, by value.
 */
export function specialize(
  context: Context,
  region: Region,
  args: readonly TensorType[],
  given?: ReadonlyMap<number, Tensor>,
): Specialized {
  const { subgraph } = region;
  const parameters = args.map((type) => newOperand(type));
  const operands = new Map<number, Operand>();
  const define = (value: number, operand: Operand): unknown =>
    operands.set(value, asDeclared(operand, subgraph.values[value]));
  for (const [value, operand] of region.known) define(value, operand);
  region.parameters.forEach((value, i) => {
    const data = given?.get(value);
    define(value, data ? constantOf(data) : parameters[i]);
  });
  const operandOf = (value: number): Operand => operands.get(value) ?? graphConstant(subgraph.values[value]);
  const trace = new Trace(context.target, context.memoryLimit);
  const frame: Frame = { context, trace, state: parameters.slice(region.parameters.length) };
  const knownType = (operand: Operand | undefined): TensorType | undefined =>
    operand && hasKnownShape(operand) ? typeOf(operand) : undefined;

  const cut = (start: number, reason: string, byValue: readonly number[] = []): Specialized => {
    const last = lastReadsOf(subgraph);
    const live = [...operands].filter(([value]) => last[value] >= start);
    const passed = live.filter(([, operand]) => !isConstant(operand));
    const known = new Map(live.filter(([, operand]) => isConstant(operand)));
    const rest = { ...region, start, known, parameters: passed.map(([value]) => value) };
    const program = lower(trace.steps, parameters, [...passed.map(([, operand]) => operand), ...frame.state], context);
    const types = [
      ...region.results.map((value) => knownType(operands.get(value))),
      ...frame.state.map(() => undefined),
    ];
    return { program: { ...program, next: defer(context, rest, reason, byValue) }, types };
  };

  for (let at = region.start; at < subgraph.nodes.length; at++) {
    const node = subgraph.nodes[at];
    const unknown = valuesNeeded(context, node).filter((value) => !isConstant(operandOf(value)));
    if (unknown.length > 0) {
      return cut(
        at,
        `${node.label} takes its shape from the data of ${quote(subgraph.values[unknown[0]].name)}`,
        unknown,
      );
    }
    const inputs = node.inputs.map((value) => (value === undefined ? value : operandOf(value)));
    const { state } = frame;
    const outputs = traceNode(frame, subgraph, at, inputs);
    for (const [i, value] of node.outputs.entries()) operands.set(value, outputs[i]);
    const isKnown = outputs.every(hasKnownShape) && (state === frame.state || frame.state.every(hasKnownShape));
    if (!isKnown && at + 1 < subgraph.nodes.length)
      return cut(at + 1, `${node.label} gives a shape that depends on data`);
  }
  const results = [...region.results.map(operandOf), ...frame.state];
  return { program: lower(trace.steps, parameters, results, context), types: results.map(knownType) };
}

/** The key of a deferred region's variant that depends on no data. */
export function keyOfTypes(args: readonly TensorType[]): string {
  return args.map(formatType).join();
}

/** A region that is compiled for each combination of its arguments' shapes, and of the data of those in `byValue`. */
export function defer(context: Context, region: Region, reason: string, byValue: readonly number[] = []): Deferred {
  const positions = byValue.map((value) => region.parameters.indexOf(value));
  return {
    reason,
    byValue: positions,
    keyOf: (args) =>
      keyOfTypes(args as Tensor[]) + positions.map((position) => describe((args[position] as Tensor).data)),
    compile(contents) {
      const args = contents as Tensor[];
      const given = new Map(byValue.map((value, i) => [value, copyTensor(args[positions[i]])]));
      return specialize(context, region, args.map(typeOf), given).program;
    },
  };
}
