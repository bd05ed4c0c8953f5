import { constant, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { elementCount, type TensorType } from "@kernlet/tensor-types";
import { lanesFor, produce } from "../layout/map.ts";
import { coordinatesOf, loopInPieces, loopOver, offsetOf } from "../trace/emit.ts";
import type { Operand } from "../trace/operand.ts";
import type { Sink } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";
import { type Axis, axesOf, mergeAxes } from "../trace/views.ts";

/** Independent accumulators, enough to hide the latency of an addition. */
const ACCUMULATORS = 4;

/** An associative and commutative way to combine values. */
export interface Reduction {
  /** The type of the result. */
  readonly type: Omit<TensorType, "shape">;
  /** The result for no elements, as a scalar. */
  readonly start: Value;
  /** What each element contributes, if not itself. */
  readonly term?: (element: Value) => Value;
  readonly combine: (a: Value, b: Value) => Value;
}

interface Job extends Required<Reduction> {
  readonly k: KernelBuilder;
  readonly input: KernelBuffer;
  readonly reduced: readonly Axis[];
  readonly lanes: number;
}

/** Runs `body` at every position of some axes. */
function loopOverAxes(k: KernelBuilder, axes: readonly Axis[], body: (offset: Value) => void): void {
  const strides = axes.map(({ stride }) => stride);
  loopOver(
    k,
    axes.map(({ size }) => size),
    (coordinates) => body(offsetOf(coordinates, strides)),
  );
}

/** Where a row-major position among some axes lies. */
function offsetAt(position: Value, axes: readonly Axis[]): Value {
  const coordinates = coordinatesOf(
    position,
    axes.map(({ size }) => size),
  );
  return offsetOf(
    coordinates,
    axes.map(({ stride }) => stride),
  );
}

/** The last axis is kept: each lane is a result of its own. */
function reduceColumns(job: Job, origin: Value, row: Value, columns: number, sink: Sink): void {
  const { k, input, lanes } = job;
  loopInPieces(k, columns, 2 * ACCUMULATORS * lanes, (column, count) => {
    const totals = Array.from({ length: Math.ceil(count / lanes) }, () => k.variable(job.start.splat(lanes)));
    loopOverAxes(k, job.reduced, (offset) => {
      const at = origin.add(column).add(offset);
      totals.forEach((total, v) => {
        const element = input.load(at.add(v * lanes), lanes, { count: Math.min(lanes, count - v * lanes) });
        total.set(job.combine(total.get(), job.term(element)));
      });
    });
    sink(
      row,
      column,
      totals.map((total) => total.get()),
      count,
    );
  });
}

/** The last axis is reduced: lanes hold parts of one result, and are combined at the end. */
function reduceRun({ k, input, lanes, reduced, start, term, combine }: Job, origin: Value): Value {
  const { size } = reduced[reduced.length - 1];
  const parts = Array.from({ length: Math.min(ACCUMULATORS, Math.floor(size / lanes)) }, () =>
    k.variable(start.splat(lanes)),
  );
  const rest = k.variable(start);
  const whole = size - (size % lanes);
  loopOverAxes(k, reduced.slice(0, -1), (offset) => {
    const run = origin.add(offset);
    loopInPieces(k, whole, ACCUMULATORS * lanes, (at, count) => {
      for (const [v, part] of parts.slice(0, count / lanes).entries()) {
        part.set(combine(part.get(), term(input.load(run.add(at).add(v * lanes), lanes))));
      }
    });
    k.loop({ from: whole, to: size }, (at) => rest.set(combine(rest.get(), term(input.load(run.add(at))))));
  });
  if (parts.length === 0) return rest.get();
  return combine(combineLanes(parts.map((part) => part.get()).reduce(combine), combine), rest.get());
}

/** Combines the lanes of a vector into a scalar. */
export function combineLanes(vector: Value, combine: Reduction["combine"]): Value {
  let total = vector;
  for (let distance = vector.lanes / 2; distance >= 1; distance /= 2) {
    const partners = Array.from({ length: vector.lanes }, (_, lane) => lane ^ distance);
    total = combine(total, total.shuffle(total, partners));
  }
  return total.lane(0);
}

/** Combines the elements along `axes`, which stay in the result with a size of 1. */
export function reduce(trace: Trace, input: Operand, axes: readonly number[], reduction: Reduction): Operand {
  const shape = input.shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
  const all = axesOf(input.shape);
  const reduced = mergeAxes(all.filter((_, axis) => axes.includes(axis)));
  const kept = mergeAxes(all.filter((_, axis) => !axes.includes(axis)));
  const last = kept[kept.length - 1];
  const columns = last.stride === 1 && last.size > 1 ? (kept.pop() as Axis).size : 1;
  const rows = elementCount(kept.map(({ size }) => size));
  const lanes = Math.min(lanesFor(trace, input), lanesFor(trace, reduction.type));
  return produce(trace, { ...reduction.type, shape }, [rows, columns], {
    name: "reduce",
    inputs: [input],
    build(k, [buffer], sink) {
      const job: Job = { term: (element) => element, ...reduction, k, input: buffer, reduced, lanes };
      k.parallel(rows, (row) => {
        const origin = offsetAt(row, kept);
        if (columns > 1) reduceColumns(job, origin, row, columns, sink);
        else sink(row, 0, [reduceRun(job, origin)], 1);
      });
    },
  });
}

/** The float32 sum of what `term` makes of each element. */
export function floatSum(term?: Reduction["term"]): Reduction {
  const sum: Reduction = { type: { dtype: "float32" }, start: constant("f32", 0), combine: (a, b) => a.add(b) };
  return term ? { ...sum, term } : sum;
}

/** The float32 maximum of what `term` makes of each element. */
export function floatMax(term?: Reduction["term"]): Reduction {
  return { ...floatSum(term), start: constant("f32", -Infinity), combine: (a, b) => b.max(a) };
}
