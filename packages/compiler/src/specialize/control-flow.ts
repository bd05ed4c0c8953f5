import type { Node, Subgraph } from "@kernlet/graph";
import type { Action, Callee } from "@kernlet/runtime";
import {
  constantOf,
  constantValue,
  type FixedOperand,
  isConstant,
  newOperand,
  type Operand,
  pinned,
} from "@kernlet/tensor-ops/steps";
import { elementCount, formatType, KernletError, type TensorType, tensor } from "@kernlet/tensor-types";
import { CONTROL, type Control, type Slot } from "../lower/program.ts";
import { type Frame, type Region, regionOf, type Specialized } from "./context.ts";
import { inlineIf, inlineWhile, leaveInlineFlow } from "./inline-flow.ts";
import type { IntrinsicDefinition } from "./intrinsic.ts";
import { nameSizes } from "./naming.ts";

type Types = Specialized["types"];

/** The other side of a decided branch. Naming the taken one twice would double the linking with each level. */
const NEVER_TAKEN: Callee = { instructions: [], results: [] };

/** Whether two lists of types are known, and equal. */
export function sameTypes(a: Types, b: Types): boolean {
  return a.every((type, i) => (type && b[i] ? formatType(type) === formatType(b[i]) : type === null && b[i] === null));
}

function subgraphsOf({ context }: Frame, node: Node): Subgraph[] {
  return (node.subgraphs ?? []).map((index) => context.graph.subgraphs[index]);
}

/** A subgraph as a region in which the arguments that are `fixed` are constants instead of parameters. */
function bind({ trace }: Frame, subgraph: Subgraph, args: readonly Operand[], fixed: readonly boolean[]): Region {
  const known = new Map(subgraph.inputs.flatMap((value, i) => (fixed[i] ? [[value, args[i]] as const] : [])));
  const parameters = subgraph.inputs.filter((_, i) => !fixed[i]);
  return { ...regionOf(subgraph), known, parameters, varies: trace.circumstances.varies };
}

/** A callee is a program of its own, which knows nothing of its caller's open sizes. */
function pinnedSlots(slots: readonly Slot[]): (FixedOperand | null)[] {
  return slots.map((slot) => slot && pinned(slot));
}

/** Compiles a callee now if it can. It may never be called with these shapes, so a fault in it waits until it is. */
function attempt(
  { context }: Frame,
  region: Region,
  args: readonly (FixedOperand | null)[],
): { callee: Callee; types: Types } {
  try {
    const { program, types } = context.specialize(region, nameSizes(args));
    return { callee: program, types };
  } catch (error) {
    if (!(error instanceof KernletError)) throw error;
    return { callee: context.defer(region, { reason: error.message }), types: [undefined] };
  }
}

/** Adds the step, takes the state from the end of its results, and returns the rest. Without `types`, shapes are unknown. */
function addControl(
  frame: Frame,
  action: Action,
  args: readonly Slot[],
  declared: readonly Pick<TensorType, "dtype">[],
  types?: Types,
): Operand[] {
  const unknown = [...declared, ...frame.state].map((slot) => ({ dtype: slot?.dtype ?? "float32", shape: [-1] }));
  const results = (types ?? unknown).map((type) => (type ? newOperand(type) : null));
  const [inputs, outputs] = [args, results].map((slots) => slots.filter((slot) => slot !== null));
  const options: Control = { action, args, results };
  frame.trace.steps.push({ kind: "host", labels: [frame.trace.label], host: CONTROL, options, inputs, outputs });
  frame.state = results.slice(declared.length);
  return results.slice(0, declared.length) as Operand[];
}

function traceIf(frame: Frame, [given, ...args]: readonly Operand[], node: Node): readonly Operand[] {
  const condition = pinned(given);
  if (elementCount(condition.shape) !== 1 || condition.dtype !== "bool") {
    throw new KernletError("InvalidType", `the condition must be one bool, got ${formatType(condition)}`);
  }
  const branches = subgraphsOf(frame, node);
  const inlined = inlineIf(frame, branches, condition, args);
  if (inlined) return inlined;
  leaveInlineFlow(frame);
  const possible = isConstant(condition) ? [branches[constantValue(condition).data[0] ? 0 : 1]] : branches;
  const fixed = args.map(isConstant);
  const passed = pinnedSlots([...args.filter((_, i) => !fixed[i]), ...frame.state]);
  const [ifTrue, ifFalse = ifTrue] = possible.map((subgraph) =>
    attempt(frame, bind(frame, subgraph, args, fixed), passed),
  );
  const declared = branches[0].outputs.map((value) => branches[0].values[value]);
  const isDecided = possible.length === 1;
  const action: Action = { kind: "if", ifTrue: ifTrue.callee, ifFalse: isDecided ? NEVER_TAKEN : ifFalse.callee };
  const flag = isDecided ? constantOf(tensor("bool", [], [true])) : condition;
  const agree = sameTypes(ifTrue.types, ifFalse.types) && sameTypes(ifFalse.types, ifTrue.types);
  return addControl(frame, action, [flag, ...passed], declared, agree ? ifTrue.types : undefined);
}

function traceWhile(frame: Frame, args: readonly Operand[], node: Node): readonly Operand[] {
  const [test, body] = subgraphsOf(frame, node);
  const inlined = inlineWhile(frame, [test, body], args);
  if (inlined) return inlined;
  leaveInlineFlow(frame);
  // Weights and handles go round a loop unchanged, and stay constants inside it.
  const fixed = args.map((arg, i) => isConstant(arg) && body.inputs[i] === body.outputs[i]);
  const carried = args.filter((_, i) => !fixed[i]);
  const passed = pinnedSlots([...carried, ...frame.state]);
  const regions = [
    bind(frame, test, args, fixed),
    { ...bind(frame, body, args, fixed), results: body.outputs.filter((_, i) => !fixed[i]) },
  ];
  const compiled = regions.map((region) => attempt(frame, region, passed));
  const isStable =
    sameTypes(passed, compiled[1].types) && sameTypes(pinnedSlots(frame.state), compiled[0].types.slice(1));
  const [condition, repeated] = isStable
    ? compiled.map(({ callee }) => callee)
    : regions.map((region) =>
        frame.context.defer(region, { reason: `${node.label} changes the shapes of the values that it carries` }),
      );
  const results = addControl(
    frame,
    { kind: "while", condition, body: repeated },
    passed,
    carried,
    isStable ? passed : undefined,
  );
  return args.map((arg, i) => (fixed[i] ? arg : (results.shift() as Operand)));
}

export const CONTROL_INTRINSICS: Readonly<Record<string, IntrinsicDefinition>> = {
  if: { inputs: ["condition", "...arguments"], trace: traceIf },
  while: { inputs: ["...values"], trace: traceWhile },
};
