import type { Index, KernelBuffer, KernelBuilder, Value } from "@kernlet/kerngen";
import { ROOM } from "../../kernels/cache.ts";
import { quotientUp, type Size, times } from "../../sizes/arithmetic.ts";
import { countOf, type Sizes } from "../../sizes/shapes.ts";
import { coordinatesOf, indexOf, offsetOf, sizeValue } from "../../trace/loops.ts";
import type { Placing, Plan } from "./plan.ts";

/** Reads an element, or several neighbours, of the task's batch, by its three other coordinates. */
export type Read = (head: Value, row: Index, column: Index, lanes?: number) => Value;

/** Some rows of one group of heads, and what they read. */
export interface Task {
  readonly k: KernelBuilder;
  readonly plan: Plan;
  /** The lanes of all vectors together. */
  readonly width: number;
  readonly batch: Value;
  readonly group: Value;
  /** How many lanes have a row of their own. The others repeat the last. */
  readonly rows: Value;
  rowAt(lane: Index): { readonly head: Value; readonly query: Value };
  readonly queries: Read;
  readonly keys: Read;
  readonly values: Read;
  readonly mask?: Read;
  /** The position of the first query, if there is a window. */
  readonly first?: Value;
  /** The keys from here on are hidden from all. */
  readonly end: Value;
  readonly sinks?: KernelBuffer;
}

function gridOf({ batches, groups, queryCount, members, vectors, lanes }: Plan): Sizes {
  return [batches, groups, quotientUp(times(queryCount, members), vectors * lanes)];
}

/** How many tasks a plan has. */
export function tasksIn(plan: Plan): Size {
  return countOf(gridOf(plan));
}

/**
 * One of a plan's tasks.
 * @param load Reads neighbouring elements of the queries, keys, values or mask.
 */
export function taskAt(
  k: KernelBuilder,
  buffers: readonly KernelBuffer[],
  plan: Plan,
  index: Value,
  load = (buffer: KernelBuffer, at: Value, lanes?: number): Value => buffer.load(at, lanes),
): Task {
  const { members, window } = plan;
  const width = plan.vectors * plan.lanes;
  const [batch, group, tile] = coordinatesOf(index, gridOf(plan));
  const rest = [...buffers];
  const next = (): KernelBuffer => rest.shift() as KernelBuffer;
  const readerOf = ({ offset, strides, isCache }: Placing): Read => {
    const [buffer, room] = [next(), isCache ? next().uniform(ROOM) : 1];
    const matrixOf = (head: Value): Value => offsetOf([batch, head], strides).mul(room).add(indexOf(offset));
    // Addresses share a pointer only if they are made of the very same values.
    const own = matrixOf(group);
    return (head, row, column, lanes) =>
      load(buffer, (head === group ? own : matrixOf(head)).add(offsetOf([row, column], strides.slice(2))), lanes);
  };
  const [queries, keys, values] = [plan.queries, plan.keys, plan.values].map(readerOf);
  const mask = plan.mask && readerOf(plan.mask);
  const first = window && (window.first === undefined ? next().load(batch) : sizeValue(window.first));
  const end = plan.hasLengths ? next().load(batch).min(indexOf(plan.keyCount)) : sizeValue(plan.keyCount);
  const top = tile.mul(width);
  const rows = sizeValue(times(plan.queryCount, members)).sub(top).min(width);
  const rowAt: Task["rowAt"] = (lane) => {
    const row = top.add(rows.sub(1).min(lane));
    return { head: group.mul(members).add(row.rem(members)), query: row.div(members) };
  };
  return { k, plan, width, batch, group, rows, rowAt, queries, keys, values, mask, first, end, sinks: rest[0] };
}

/** One thing for each of a task's vectors, given its first lane. */
export function eachVector<T>({ plan }: Task, make: (lane: number, vector: number) => T): T[] {
  return Array.from({ length: plan.vectors }, (_, vector) => make(vector * plan.lanes, vector));
}
