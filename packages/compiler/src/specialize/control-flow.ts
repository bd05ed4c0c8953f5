import type { Node, Subgraph } from "@kernlet/graph";
import type { Action, Callee } from "@kernlet/runtime";
import { constantValue, isConstant, type Operand } from "@kernlet/tensor-ops/authoring";
import { elementCount, formatType, KernletError, type TensorType } from "@kernlet/tensor-types";
import { CONTROL } from "../lower/program.ts";
import { type Region, regionOf, type Specialized } from "./context.ts";
import type { Frame, IntrinsicDefinition } from "./intrinsic.ts";

type Types = Specialized["types"];

/** Whether two lists of types are known, and equal. */
export function sameTypes(a: Types, b: Types): boolean {
  return a.every((type, i) => type && b[i] && formatType(type) === formatType(b[i]));
}

function subgraphsOf({ context }: Frame, node: Node): Subgraph[] {
  return (node.subgraphs ?? []).map((index) => context.graph.subgraphs[index]);
}

/** A subgraph as a region in which the arguments that are `fixed` are constants instead of parameters. */
function bind(subgraph: Subgraph, args: readonly Operand[], fixed: readonly boolean[]): Region {
  const known = new Map(subgraph.inputs.flatMap((value, i) => (fixed[i] ? [[value, args[i]] as const] : [])));
  return { ...regionOf(subgraph), known, parameters: subgraph.inputs.filter((_, i) => !fixed[i]) };
}

/** Compiles a callee now if it can. It may never be called with these shapes, so a fault in it waits until it is. */
function attempt({ context }: Frame, region: Region, args: readonly Operand[]): { callee: Callee; types: Types } {
  try {
    const { program, types } = context.specialize(region, args);
    return { callee: program, types };
  } catch (error) {
    if (!(error instanceof KernletError)) throw error;
    return { callee: context.defer(region, error.message), types: [undefined] };
  }
}

/** Adds the step, takes the state from the end of its results, and returns the rest. Without `types`, shapes are unknown. */
function addControl(
  frame: Frame,
  action: Action,
  args: readonly Operand[],
  declared: readonly TensorType[],
  types?: Types,
): Operand[] {
  const unknown = [...declared, ...frame.state].map(({ dtype }) => ({ dtype, shape: [-1] }));
  const results = frame.trace.host(CONTROL, args, action, (types as TensorType[] | undefined) ?? unknown);
  frame.state = results.slice(declared.length);
  return results.slice(0, declared.length);
}

function traceIf(frame: Frame, [condition, ...args]: readonly Operand[], node: Node): Operand[] {
  if (elementCount(condition.shape) !== 1 || condition.dtype !== "bool") {
    throw new KernletError("InvalidType", `the condition must be one bool, got ${formatType(condition)}`);
  }
  const branches = subgraphsOf(frame, node);
  const possible = isConstant(condition) ? [branches[constantValue(condition).data[0] ? 0 : 1]] : branches;
  const fixed = args.map(isConstant);
  const passed = [...args.filter((_, i) => !fixed[i]), ...frame.state];
  const [ifTrue, ifFalse = ifTrue] = possible.map((subgraph) => attempt(frame, bind(subgraph, args, fixed), passed));
  const declared = branches[0].outputs.map((value) => branches[0].values[value]);
  const action: Action = { kind: "if", ifTrue: ifTrue.callee, ifFalse: ifFalse.callee };
  const agree = sameTypes(ifTrue.types, ifFalse.types) && sameTypes(ifFalse.types, ifTrue.types);
  return addControl(frame, action, [condition, ...passed], declared, agree ? ifTrue.types : undefined);
}

function traceWhile(frame: Frame, args: readonly Operand[], node: Node): Operand[] {
  const [test, body] = subgraphsOf(frame, node);
  // Weights and handles go round a loop unchanged, and stay constants inside it.
  const fixed = args.map((arg, i) => isConstant(arg) && body.inputs[i] === body.outputs[i]);
  const carried = args.filter((_, i) => !fixed[i]);
  const passed = [...carried, ...frame.state];
  const regions = [
    bind(test, args, fixed),
    { ...bind(body, args, fixed), results: body.outputs.filter((_, i) => !fixed[i]) },
  ];
  const compiled = regions.map((region) => attempt(frame, region, passed));
  const isStable = sameTypes(passed, compiled[1].types) && sameTypes(frame.state, compiled[0].types.slice(1));
  const [condition, repeated] = isStable
    ? compiled.map(({ callee }) => callee)
    : regions.map((region) =>
        frame.context.defer(region, `${node.label} changes the shapes of the values that it carries`),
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
