import {
  elementBytes,
  type Index,
  type KernelBuffer,
  type KernelBuilder,
  type Target,
  type Value,
} from "@kernlet/kerngen";
import { idsToStrings } from "../host/string-ids.ts";
import { movedType } from "../layout/moved.ts";
import { isFixed, quotient, type Size } from "../sizes/arithmetic.ts";
import { countOf, denseStrides, type Sizes } from "../sizes/shapes.ts";
import { coordinatesOf, type InPieces, indexOf, loopInPieces, offsetOf, parallelRows } from "../trace/loops.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { countedFromStart } from "./scatter.ts";
import { sequence } from "./sequence.ts";

/** A shorter run is not worth a task of its own. */
const LEAST_TASK_RUN = 64;

/**
 * Copies `length` neighbouring elements bit for bit, a whole register at a time.
 * @param inPieces The part of them that this task copies, if not all.
 */
export function copyRun(
  k: KernelBuilder,
  target: Target,
  [from, fromIndex]: readonly [KernelBuffer, Index],
  [to, toIndex]: readonly [KernelBuffer, Index],
  length: Size,
  inPieces: InPieces = (width, body) => loopInPieces(k, length, width, body),
): void {
  const element = from.element === "bool" ? "u8" : from.element;
  const lanes = length === 1 || target.lanes === 1 ? 1 : (4 * target.lanes) / elementBytes(element);
  inPieces(lanes, (at, count) => {
    const value = from.as(element).load(at.add(fromIndex), lanes, lanes > 1 ? { count, as: element } : {});
    to.as(element).store(at.add(toIndex), value, { count });
  });
}

/**
 * Fills a tensor of `shape` with runs of neighbouring elements of `source`, one for each position of `outer`.
 * @param locate Where a position's run starts, in elements. It must lie within the source.
 */
export function gatherRuns(
  trace: Trace,
  [source, ...parameters]: readonly Operand[],
  outer: Sizes,
  shape: Sizes,
  locate: (coordinates: Value[], ...parameters: KernelBuffer[]) => Value,
): Operand {
  const type = movedType(source, shape);
  if (source.dtype === "string") {
    // Only the strings that are picked get touched, however large the table is.
    const positions = sequence(trace, "int32", countOf(source.shape));
    const picked = gatherRuns(trace, [positions, ...parameters], outer, shape, locate);
    return trace.host(idsToStrings, [source, picked], null, [type])[0];
  }
  const output = newOperand(type);
  if (output.storage.byteLength === 0) return output;
  const run = quotient(countOf(shape), countOf(outer));
  const [tasks, runsPerTask] =
    !trace.target.isGpu && isFixed(run) && run < LEAST_TASK_RUN ? [outer.slice(0, -1), outer.at(-1) ?? 1] : [outer, 1];
  trace.kernel({
    name: "gather",
    inputs: [source, ...parameters],
    outputs: [output],
    build(k, [from, ...rest]) {
      const to = rest[parameters.length];
      parallelRows(k, trace.target, countOf(tasks), run, (task, inPieces) =>
        k.loop(indexOf(runsPerTask), (last) => {
          const start = locate([...coordinatesOf(task, tasks), last].slice(0, outer.length), ...rest);
          copyRun(
            k,
            trace.target,
            [from, start],
            [to, task.mul(indexOf(runsPerTask)).add(last).mul(indexOf(run))],
            run,
            inPieces,
          );
        }),
      );
    },
  });
  return output;
}

/** The table is `[batches, outer, rows, inner]`, the indices `[batches, picks]`, the result `[batches, outer, picks, inner]`. */
export interface GatherLayout {
  readonly batches: Size;
  readonly outer: Size;
  readonly rows: Size;
  readonly inner: Size;
  /** Whether an index may be negative, and then counts from the last row. */
  readonly fromEnd?: boolean;
}

/** Picks rows of a table into a tensor of `shape`. Every index must have been checked to name one of the `rows`. */
export function gatherRows(
  trace: Trace,
  table: Operand,
  indices: Operand,
  { batches, outer, rows, inner, fromEnd }: GatherLayout,
  shape: Sizes,
): Operand {
  const picks = batches && quotient(countOf(indices.shape), batches);
  return gatherRuns(trace, [table, indices], [batches, outer, picks], shape, ([batch, slice, pick], positions) => {
    const row = positions.load(offsetOf([batch, pick], [picks, 1])).to("i32");
    return offsetOf(
      [batch, slice, fromEnd ? countedFromStart(row, rows) : row],
      denseStrides([batches, outer, rows, inner]),
    );
  });
}
