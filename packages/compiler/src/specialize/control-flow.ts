import type { Node, Subgraph } from "@kernlet/graph";
import type { Action, Callee } from "@kernlet/runtime";
import {
  allFixed,
  constantOf,
  constantValue,
  type FixedOperand,
  isConstant,
  isFixed,
  newOperand,
  type Operand,
  pinned,
  SizeNeeded,
} from "@kernlet/tensor-ops/steps";
import { elementCount, formatType, KernletError, type TensorType, tensor } from "@kernlet/tensor-types";
import { CONTROL, type Control, type Slot } from "../lower/program.ts";
import { type Frame, type Region, regionOf, type Specialized } from "./context.ts";
import { inlineDecided, inlineIf, inlineWhile, leaveInlineFlow } from "./inline-flow.ts";
import type { IntrinsicDefinition } from "./intrinsic.ts";
import { nameSizes } from "./naming.ts";

type Types = Specialized["types"];

/**
 * A call pins its caller's sizes, which often lets it be inlined after all: that suits a model that meets a few shapes.
 * Past this many variants, the sizes stay open and the callee is deferred.
 */
const MOST_EXACT_VARIANTS = 3;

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
function bind(
  { trace, region }: Frame,
  subgraph: Subgraph,
  args: readonly Operand[],
  fixed: readonly boolean[],
): Region {
  const known = new Map(subgraph.inputs.flatMap((value, i) => (fixed[i] ? [[value, args[i]] as const] : [])));
  const parameters = subgraph.inputs.filter((_, i) => !fixed[i]);
  return {
    ...regionOf(subgraph),
    known,
    parameters,
    varies: trace.circumstances.varies,
    isInCalledBranch: region.isInCalledBranch,
  };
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

/** Whether a region has been compiled so often that its calls should stop pinning its sizes. */
function isWorn({ region: { variants = 0 } }: Frame): boolean {
  return variants >= MOST_EXACT_VARIANTS;
}

function hasOpenShape(slots: readonly Slot[]): boolean {
  return slots.some((slot) => slot && !allFixed(slot.shape));
}

/** A callee that is compiled when it is first called, with names of its own for the sizes that are open here. */
function openCallee({ context, trace }: Frame, region: Region, args: readonly Slot[]): Callee {
  const shapes = args.map((arg) => arg?.shape.map((size) => (isFixed(size) ? size : -1)));
  return context.defer(region, { reason: `${trace.label} takes tensors whose sizes are open`, shapes });
}

/** {@link inlineIf}, unless that would pin a size once too often, perhaps for a branch that is not even taken. */
function inlineUnlessWorn(...[frame, ...rest]: Parameters<typeof inlineIf>): ReturnType<typeof inlineIf> {
  try {
    return inlineIf(frame, ...rest);
  } catch (error) {
    if (error instanceof SizeNeeded && isWorn(frame) && !frame.isInline) return undefined;
    throw error;
  }
}

function traceIf(frame: Frame, [given, ...args]: readonly Operand[], node: Node): readonly Operand[] {
  const condition = pinned(given);
  if (elementCount(condition.shape) !== 1 || condition.dtype !== "bool") {
    throw new KernletError("InvalidType", `the condition must be one bool, got ${formatType(condition)}`);
  }
  const branches = subgraphsOf(frame, node);
  const isDecided = isConstant(condition);
  const possible = isDecided ? [branches[constantValue(condition).data[0] ? 0 : 1]] : branches;
  const inlined = isDecided
    ? inlineDecided(frame, possible[0], args)
    : inlineUnlessWorn(frame, branches, condition, args);
  if (typeof inlined === "object") return inlined;
  leaveInlineFlow(frame);
  const fixed = args.map(isConstant);
  const passed = [...args.filter((_, i) => !fixed[i]), ...frame.state];
  // Pinning cannot make unlike branches alike. It is still needed where nothing may be left to compile in a run.
  const isFutile = inlined === "shapes differ" && frame.region.variants !== undefined;
  const staysOpen = hasOpenShape(passed) && (isFutile || isWorn(frame));
  const [ifTrue, ifFalse = ifTrue] = possible.map((subgraph) => {
    const region = { ...bind(frame, subgraph, args, fixed), ...(isDecided && { isInCalledBranch: true }) };
    return staysOpen
      ? { callee: openCallee(frame, region, passed), types: [undefined] }
      : attempt(frame, region, pinnedSlots(passed));
  });
  const declared = branches[0].outputs.map((value) => branches[0].values[value]);
  const action: Action = { kind: "if", ifTrue: ifTrue.callee, ifFalse: isDecided ? NEVER_TAKEN : ifFalse.callee };
  const flag = isDecided ? constantOf(tensor("bool", [], [true])) : condition;
  const agree = sameTypes(ifTrue.types, ifFalse.types) && sameTypes(ifFalse.types, ifTrue.types);
  return addControl(frame, action, [flag, ...passed], declared, agree ? ifTrue.types : undefined);
}

/** A loop's test and body as callees, and the types of what it carries, if those stay as they are. */
function compileLoop(frame: Frame, regions: readonly Region[], args: readonly Slot[]): [Callee[], Types?] {
  if (hasOpenShape(args) && isWorn(frame)) return [regions.map((region) => openCallee(frame, region, args))];
  const passed = pinnedSlots(args);
  const [test, body] = regions.map((region) => attempt(frame, region, passed));
  if (sameTypes(passed, body.types) && sameTypes(pinnedSlots(frame.state), test.types.slice(1))) {
    return [[test.callee, body.callee], passed];
  }
  const reason = `${frame.trace.label} changes the shapes of the values that it carries`;
  return [regions.map((region) => frame.context.defer(region, { reason }))];
}

function traceWhile(frame: Frame, args: readonly Operand[], node: Node): readonly Operand[] {
  const [test, body] = subgraphsOf(frame, node);
  const inlined = inlineWhile(frame, [test, body], args);
  if (inlined) return inlined;
  leaveInlineFlow(frame);
  // Weights and handles go round a loop unchanged, and stay constants inside it.
  const fixed = args.map((arg, i) => isConstant(arg) && body.inputs[i] === body.outputs[i]);
  const carried = args.filter((_, i) => !fixed[i]);
  const passed = [...carried, ...frame.state];
  const regions = [
    bind(frame, test, args, fixed),
    { ...bind(frame, body, args, fixed), results: body.outputs.filter((_, i) => !fixed[i]) },
  ];
  const [[condition, repeated], types] = compileLoop(frame, regions, passed);
  const results = addControl(frame, { kind: "while", condition, body: repeated }, passed, carried, types);
  return args.map((arg, i) => (fixed[i] ? arg : (results.shift() as Operand)));
}

export const CONTROL_INTRINSICS: Readonly<Record<string, IntrinsicDefinition>> = {
  if: { inputs: ["condition", "...arguments"], trace: traceIf },
  while: { inputs: ["...values"], trace: traceWhile },
};
