import type { Subgraph } from "@kernlet/graph";
import type { Deferred } from "@kernlet/runtime";
import {
  allFixed,
  constantOf,
  hasKnownShape,
  isConstant,
  isFixed,
  newOperand,
  type Operand,
  pinned,
  type Sizes,
  Trace,
  withElements,
} from "@kernlet/tensor-ops/steps";
import { type Tensor, typeOf } from "@kernlet/tensor-types";
import { lower, type Slot } from "../lower/program.ts";
import type { Context, Frame, Region, ResultType, Specialized } from "./context.ts";
import type { Naming } from "./naming.ts";
import { type Cut, Walk } from "./walk.ts";

const lastReads = new WeakMap<Subgraph, number[]>();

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

function typeOfResult(slot: Slot | undefined): ResultType {
  return slot && (hasKnownShape(slot) && allFixed(slot.shape) ? typeOf(pinned(slot)) : undefined);
}

/** What the rest of a region needs of the part before a cut, and that rest. */
function restOf(
  context: Context,
  region: Region,
  { operands }: Walk,
  { start, reason, byValue }: Cut,
): [Operand[], Deferred] {
  const last = lastReadsOf(region.subgraph);
  const live = [...operands].filter(([value]) => last[value] >= start);
  const passed = live.filter(([, operand]) => !isConstant(operand));
  const known = new Map(live.filter(([, operand]) => isConstant(operand)));
  const rest = { ...region, start, known, parameters: passed.map(([value]) => value) };
  const expected = (sizes: Sizes): number[] => sizes.map((size) => (isFixed(size) ? size : -1));
  const shapes = passed.map(([, { shape }]) => expected(shape));
  // Beside open shapes, one number that decides a shape is most likely a length that follows them.
  const isOpen = shapes.some((shape) => shape.includes(-1));
  const lists = passed.map(([value, { storage }]) =>
    storage.follows?.elements
      ? expected(storage.follows.elements)
      : isOpen && byValue.includes(value)
        ? [-1]
        : undefined,
  );
  // The rest cannot see which of its arguments hold sizes, so it gets those by value instead of being cut at each.
  const sizes = passed.filter(([, { storage }]) => storage.follows?.elements).map(([value]) => value);
  return [
    passed.map(([, operand]) => operand),
    context.defer(rest, { reason, shapes, lists, byValue: [...byValue, ...sizes] }),
  ];
}

/**
 * Compiles a region for arguments of certain types. Where a shape depends on data, the program ends, and passes
 * all that is still needed on to the deferred rest.
 */
export function specialize(
  context: Context,
  region: Region,
  args: Naming,
  given?: ReadonlyMap<number, Tensor>,
): Specialized {
  const parameters = args.types.map((type) => type && newOperand(type));
  const bound = region.parameters.map((value, i) => {
    const [data, elements, parameter] = [given?.get(value), args.elements[i], parameters[i] as Operand];
    return [value, elements ? withElements(parameter, elements) : data ? constantOf(data) : parameter] as const;
  });
  const walk = new Walk(region.subgraph, [...region.known, ...bound]);
  const { target, memoryLimit, backend, affords } = context;
  const { varies, isSole, leavesTables } = region;
  const trace = new Trace(target, memoryLimit, { backend, affords, varies, isSole, leavesTables });
  const state = parameters.slice(region.parameters.length);
  const frame: Frame = { context, trace, state, region, isInline: false, depth: 0 };
  const cut = walk.trace(frame, region.start);
  if (!cut) {
    const results = [...region.results.map((value) => walk.operandOf(value)), ...frame.state];
    const program = lower(trace.steps, parameters, results, args, context, region.isEntry);
    return { program, types: results.map(typeOfResult) };
  }
  const [passed, next] = restOf(context, region, walk, cut);
  const program = lower(trace.steps, parameters, [...passed, ...frame.state], args, context, region.isEntry);
  const types = [...region.results.map((value) => walk.operands.get(value)), ...frame.state.map(() => undefined)];
  return { program: { ...program, next }, types: types.map(typeOfResult) };
}
