// Branches and loops of kernels alone, whose shapes are settled, stay inside their program's run of kernels. Their
// tensors then never leave the arena, and they share the program's open sizes.
import type { Graph, Subgraph } from "@kernlet/graph";
import {
  allFixed,
  check,
  equalShapes,
  filled,
  newOperand,
  type Operand,
  readsOf,
  type Step,
  Trace,
  writesOf,
} from "@kernlet/tensor-ops/steps";
import { KernletError } from "@kernlet/tensor-types";
import { type Block, blockOf, copy, flowOf, flowStep } from "../lower/flow.ts";
import type { Frame } from "./context.ts";

/** A loop's body may be traced twice, so the work doubles with each level. */
const DEEPEST = 4;

interface Traced {
  readonly trace: Trace;
  readonly results: readonly Operand[];
}

/** Ends the inline tracing of a subgraph that needs calls. */
class CallNeeded {}

/**
 * To be called before callees are compiled. An enclosing inline flow would throw them away and compile them again,
 * which would double the work with each level.
 */
export function leaveInlineFlow({ isInline }: Frame): void {
  if (isInline) throw new CallNeeded();
}

/** Whether no step takes more memory than there is. One that does must not fail the runs that never reach it. */
function hasRoom({ steps, memoryLimit }: Trace): boolean {
  const bytesOf = (step: Step): number =>
    [...new Set([...readsOf(step), ...writesOf(step)])].reduce((sum, { byteLength }) => sum + byteLength, 0);
  return steps.every((step) => bytesOf(step) <= memoryLimit);
}

/**
 * Traces a subgraph apart from its caller, if it is kernels alone and leaves the state as it is. It may never be called
 * with these shapes, so a fault in it is returned.
 */
function tryApart(
  frame: Frame,
  subgraph: Subgraph,
  args: readonly Operand[],
  levels = 1,
): Traced | KernletError | undefined {
  const { target, memoryLimit, circumstances, label } = frame.trace;
  const trace = new Trace(target, memoryLimit, { ...circumstances, leavesTables: false });
  const inner: Frame = { ...frame, trace, state: [...frame.state], isInline: true, depth: frame.depth + levels };
  try {
    const results = inner.depth <= DEEPEST ? frame.context.traceSubgraph(inner, subgraph, args) : undefined;
    const isPlain = trace.steps.every((step) => step.kind !== "host" || flowOf(step)) && hasRoom(trace);
    trace.label = label;
    return results && isPlain && inner.state.every((slot, i) => slot === frame.state[i])
      ? { trace, results }
      : undefined;
  } catch (error) {
    if (error instanceof KernletError) return error;
    if (error instanceof CallNeeded) return undefined;
    throw error;
  }
}

function traceApart(frame: Frame, subgraph: Subgraph, args: readonly Operand[]): Traced | undefined {
  const traced = tryApart(frame, subgraph, args);
  return traced instanceof KernletError ? undefined : traced;
}

/** Adds what has been traced apart to the frame, to be carried out in every run. */
function adopt({ trace }: Frame, traced: Traced): readonly Operand[] {
  for (const step of traced.trace.steps) trace.steps.push(step);
  return traced.results;
}

function fits(result: Operand, cell: Operand): boolean {
  return result.dtype === cell.dtype && result.dtype !== "string" && equalShapes(result.shape, cell.shape);
}

/** Whether a tensor's shape or data rests on an open size. */
function isOpen({ shape, storage }: Operand): boolean {
  return !allFixed(shape) || storage.follows !== undefined;
}

/** Whether some blocks need the CPU, and so cannot stay inside an accelerator's run. */
function leaveAccelerator(blocks: readonly Block[]): boolean {
  return blocks.some(({ steps }) => steps.some(({ onCpu }) => onCpu));
}

/** Adds the branch that a constant has chosen and returns its results, or adds nothing if it must be called. */
export function inlineDecided(
  frame: Frame,
  branch: Subgraph,
  args: readonly Operand[],
): readonly Operand[] | undefined {
  const taken = tryApart(frame, branch, args, frame.region.isInCalledBranch ? 1 : 0);
  if (!(taken instanceof KernletError)) return taken && adopt(frame, taken);
  if (frame.isInline) throw taken;
  return undefined;
}

/** Adds a branch to the frame and returns its results. If it must be carried out by calls, it adds nothing. */
export function inlineIf(
  frame: Frame,
  branches: readonly Subgraph[],
  condition: Operand,
  args: readonly Operand[],
): readonly Operand[] | "shapes differ" | undefined {
  const { trace, context } = frame;
  const ifTrue = tryApart(frame, branches[0], args);
  const ifFalse = ifTrue && tryApart(frame, branches[1], args);
  if (!ifTrue || !ifFalse) return undefined;
  if (ifTrue instanceof KernletError || ifFalse instanceof KernletError) {
    // Only with numbers for sizes is a fault sure to be one. All that is left of its branch is then to raise it.
    const [fault, sound] = ifTrue instanceof KernletError ? [ifTrue, ifFalse] : [ifFalse as KernletError, ifTrue];
    if (sound instanceof KernletError || args.some(isOpen)) return undefined;
    const failure = { code: fault.code, message: fault.message.replaceAll("{}", "{ }") };
    check(trace, condition, (flag) => (fault === ifTrue ? flag : flag.not()), failure);
    return adopt(frame, sound);
  }
  if (!ifFalse.results.every((result, i) => fits(result, ifTrue.results[i]))) return "shapes differ";
  const cells = ifTrue.results.map((result) => newOperand(result));
  const blocks = [ifTrue, ifFalse].map((own) => blockOf(own.trace, own.results, cells, context)) as [Block, Block];
  if (leaveAccelerator(blocks)) return undefined;
  trace.steps.push(flowStep(trace.label, { kind: "if", flag: copy(trace, condition).storage, blocks }, cells));
  return cells;
}

/** Whether one of a subgraph's results is one of its arguments with an item set, there or in a branch. */
function setsItem(graph: Graph, { nodes, inputs, outputs }: Subgraph, argument: number, result: number): boolean {
  const node = nodes.find((own) => own.outputs.includes(outputs[result]));
  if (node?.operator !== "if") return node?.operator === "setItem" && node.inputs[0] === inputs[argument];
  const [from, to] = [node.inputs.indexOf(inputs[argument]) - 1, node.outputs.indexOf(outputs[result])];
  return from >= 0 && (node.subgraphs ?? []).some((index) => setsItem(graph, graph.subgraphs[index], from, to));
}

/** Whether it may be a list whose items get their shape only when the first is set. */
function isUnshaped({ shape }: Operand): boolean {
  return shape.length === 2 && shape[1] === 0;
}

/** Adds a loop to the frame and returns its results, or adds nothing if it must be carried out by calls. */
export function inlineWhile(
  frame: Frame,
  [test, body]: readonly Subgraph[],
  args: readonly Operand[],
): readonly Operand[] | undefined {
  const { trace, context } = frame;
  const changing = [...args.keys()].filter((i) => body.inputs[i] !== body.outputs[i]);
  // Such a loop never starts or never ends. With no result of its own it would be pruned, and the second not reported.
  if (changing.length === 0) return undefined;
  const carried = [...args];
  for (const i of changing) carried[i] = newOperand(args[i]);
  let round = traceApart(frame, body, carried);
  const lists = changing.filter((i) => isUnshaped(args[i]) && setsItem(context.graph, body, i, i));
  if (round && lists.length > 0) {
    for (const i of lists) carried[i] = newOperand(round.results[i]);
    round = traceApart(frame, body, carried);
  }
  const results = changing.flatMap((i) => round?.results[i] ?? []);
  const cells = changing.map((i) => carried[i]);
  const head =
    round && results.every((result, i) => fits(result, cells[i])) ? traceApart(frame, test, carried) : undefined;
  if (!round || head?.results[0].dtype !== "bool" || !head.results[0].shape.every((size) => size === 1))
    return undefined;

  for (const i of changing) copy(trace, lists.includes(i) ? filled(trace, carried[i], 0) : args[i], carried[i]);
  const flag = newOperand(head.results[0]);
  const blocks = [
    blockOf(head.trace, head.results, [flag], context),
    blockOf(round.trace, results, cells, context),
  ] as const;
  if (leaveAccelerator(blocks)) return undefined;
  trace.steps.push(flowStep(trace.label, { kind: "while", flag: flag.storage, blocks }, cells));
  return carried;
}
