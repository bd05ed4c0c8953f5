import { fingerprint, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { lanesFor, produce } from "../layout/map.ts";
import { isFixed, quotient, type Size, times } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import type { Reduction } from "../trace/backend.ts";
import { coordinatesOf, indexOf, loopInPieces, loopOver, offsetOf, parallel } from "../trace/loops.ts";
import { elementOf, loadedElement, type Operand, type Strided } from "../trace/operand.ts";
import { identity, type Sink } from "../trace/steps.ts";
import type { Trace } from "../trace/trace.ts";
import { type Axis, axesOf, denseOf, mergeAxes, sizesOf, stridedOf, stridesIn } from "../trace/views.ts";

/** Independent accumulators, enough to hide the latency of an addition. */
const ACCUMULATORS = 4;

interface Job extends Required<Reduction> {
  readonly k: KernelBuilder;
  readonly input: KernelBuffer;
  readonly reduced: readonly Axis[];
  readonly lanes: number;
}

interface Walk extends Pick<Strided, "source" | "offset"> {
  readonly reduced: readonly Axis[];
  readonly kept: readonly Axis[];
  readonly columns: Size;
}

/** Runs `body` at every position of some axes. */
function loopOverAxes(k: KernelBuilder, axes: readonly Axis[], body: (offset: Value) => void): void {
  loopOver(k, sizesOf(axes), (coordinates) => body(offsetOf(coordinates, stridesIn(axes))));
}

/** The last axis is kept: each lane is a result of its own. */
function reduceColumns(job: Job, origin: Value, row: Value, columns: Size, sink: Sink): void {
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
  const vectors = quotient(size, lanes);
  const parts = Array.from({ length: isFixed(vectors) ? Math.min(ACCUMULATORS, vectors) : ACCUMULATORS }, () =>
    k.variable(start.splat(lanes)),
  );
  const rest = k.variable(start);
  const [from, to] = [times(vectors, lanes), size].map(indexOf);
  loopOverAxes(k, reduced.slice(0, -1), (offset) => {
    const run = origin.add(offset);
    loopInPieces(k, vectors, ACCUMULATORS, (at, count) => {
      for (const [v, part] of parts.slice(0, count).entries()) {
        part.set(combine(part.get(), term(input.load(run.add(at.add(v).mul(lanes)), lanes))));
      }
    });
    if (from !== to) k.loop({ from, to }, (at) => rest.set(combine(rest.get(), term(input.load(run.add(at))))));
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

/** A tensor's axes as a reduction walks them. The lanes run along `columns` if that is not 1, and else along `reduced`. */
function walkOf({ source, shape, strides, offset }: Strided, axes: readonly number[]): Walk | undefined {
  const all = axesOf(shape, strides);
  const reduced = mergeAxes(all.filter((_, axis) => axes.includes(axis)));
  const kept = mergeAxes(all.filter((_, axis) => !axes.includes(axis)));
  const last = kept[kept.length - 1];
  const columns = last.stride === 1 && last.size !== 1 ? (kept.pop() as Axis).size : 1;
  const hasLanes = columns !== 1 || reduced[reduced.length - 1].stride === 1 || shape.includes(0);
  return hasLanes ? { source, offset, reduced, kept, columns } : undefined;
}

/** Text that is equal for two reductions of one type only if they compute the same. */
function keyOf(source: Operand, { start, term = identity, combine }: Reduction): string {
  return fingerprint([start.element, loadedElement(elementOf(source))], (total, element) =>
    combine(combine(start, total), term(element)),
  );
}

/** Reduces a transpose or a slice where it lies, as long as vectors can be read there. */
export function scheduleReduction(
  trace: Trace,
  input: Operand,
  axes: readonly number[],
  reduction: Reduction,
): Operand {
  const shape = input.shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
  const { source, offset, reduced, kept, columns } =
    walkOf(stridedOf(input), axes) ?? (walkOf(denseOf(input), axes) as Walk);
  const rows = countOf(sizesOf(kept));
  const lanes = Math.min(lanesFor(trace, input), lanesFor(trace, reduction.type));
  return produce(trace, { ...reduction.type, shape }, [rows, columns], {
    name: "reduce",
    inputs: [source],
    recipe: {
      result: reduction.start.element,
      settings: [offset, reduced, kept, columns, lanes, keyOf(source, reduction)],
    },
    build(k, [buffer], sink) {
      const job: Job = { term: (element) => element, ...reduction, k, input: buffer, reduced, lanes };
      parallel(k, rows, (row) => {
        const origin = offsetOf(coordinatesOf(row, sizesOf(kept)), stridesIn(kept)).add(indexOf(offset));
        if (columns !== 1) reduceColumns(job, origin, row, columns, sink);
        else sink(row, 0, [reduceRun(job, origin)], 1);
      });
    },
  });
}
