// A transposed tensor is a copy that nothing need make, as long as each step works in the order of the original and
// leaves its result transposed in turn. So images with their channels first stay channels-last between convolutions.
import { exampleOf } from "../sizes/arithmetic.ts";
import { countOf, type Sizes } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { groupsOf } from "../trace/views.ts";
import { permute } from "./permute.ts";

/** Axes from the outermost to the innermost. */
export type Order = readonly number[];

/** The order in which a copy's elements lie in its original, if that ends in another axis than its own. */
export function turnedOrder(operand: Operand): Order | undefined {
  const groups = groupsOf(operand);
  if (!groups) return undefined;
  const axes = [...operand.shape.keys()];
  const wide = axes.filter((axis) => operand.shape[axis] !== 1);
  const reach = groups.map((group) => Math.max(...group.map(({ stride }) => Math.abs(exampleOf(stride)))));
  const sorted = wide.toSorted((a, b) => reach[b] - reach[a]);
  const innermost = sorted.pop() as number;
  if (innermost === wide.at(-1)) return undefined;
  // Axes of size 1 keep their places, since they may be wide in the tensors beside this one.
  let next = 0;
  const outer = axes.filter((axis) => axis !== innermost);
  return [...outer.map((axis) => (operand.shape[axis] === 1 ? axis : sorted[next++])), innermost];
}

/** Undoes a {@link permute} by `order`. */
function restored(trace: Trace, moved: Operand, order: Order): Operand {
  return permute(
    trace,
    moved,
    order.map((_, axis) => order.indexOf(axis)),
  );
}

function withRank(operand: Operand, rank: number): Operand {
  const added = rank - operand.shape.length;
  return added === 0 ? operand : reshaped(operand, [...new Array(added).fill(1), ...operand.shape]);
}

/**
 * Does some work in the order in which the largest of its inputs lies.
 * @param work Gets the inputs with one rank and their axes in `order`, or as they are if there is none. Its result has
 * that rank and order too.
 */
export function asTheyLie(
  trace: Trace,
  inputs: readonly Operand[],
  work: (moved: readonly Operand[], order?: Order) => Operand,
): Operand {
  if (!inputs.some(({ storage }) => storage.origin)) return work(inputs);
  const rank = Math.max(...inputs.map(({ shape }) => shape.length));
  const counts = inputs.map(({ shape }) => exampleOf(countOf(shape)));
  const most = Math.max(...counts);
  const order = inputs.map((input, i) => counts[i] === most && turnedOrder(withRank(input, rank))).find(Boolean);
  if (!order) return work(inputs);
  const moved = inputs.map((input) => permute(trace, withRank(input, rank), order));
  return restored(trace, work(moved, order), order);
}

/** Where an axis is in an order. */
export function placeOf(axis: number, order: Order | undefined): number {
  return order ? order.indexOf(axis) : axis;
}

/**
 * The same elements under another shape. Where that joins axes within the innermost of a transposed tensor, as in a
 * shuffle of channels, the copy that it takes stays transposed.
 */
export function regrouped(trace: Trace, input: Operand, shape: Sizes): Operand {
  const output = reshaped(input, shape);
  const [order, groups] = [turnedOrder(output), groupsOf(output)];
  const joins = order && groups?.some(({ length }) => length > 1);
  const hasRuns = joins && groups?.[order[order.length - 1]].some(({ stride }) => stride === 1);
  if (!hasRuns) return output;
  return restored(trace, permute(trace, output, order), order);
}
