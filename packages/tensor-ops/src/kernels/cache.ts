import { constant, type Index, type KernelBuffer, type KernelBuilder, type Target, type Value } from "@kernlet/kerngen";
import { planned } from "../layout/map.ts";
import { lesser, minus, pin, plus, type Size } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { coordinatesOf, indexOf, loopInPieces, offsetOf, parallel, sizeValue } from "../trace/loops.ts";
import { newOperand, type Operand, type Strided } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { denseOf, stridedOf } from "../trace/views.ts";
import { checkIndices } from "./check.ts";
import { copyRun } from "./gather.ts";

/** The words of a cache's `room`: a status, the rows that each head has room for, and those that others read too. */
const STATUS = 0;
export const ROOM = 1;
const SHARED = 2;

interface Plan {
  readonly target: Target;
  readonly added: Omit<Strided, "source">;
  readonly pastLength: Size;
  readonly length: Size;
  readonly hasStarts: boolean;
  /** Whether the past rows are in the result already, and the room is given. */
  readonly isInPlace: boolean;
}

function writeExtension(k: KernelBuilder, buffers: readonly KernelBuffer[], _: unknown, plan: Plan): void {
  const { target, added, pastLength, isInPlace } = plan;
  const [batches, heads, count] = added.shape;
  const [size, [fresh, starts], [room, result]] = [pin(added.shape[3]), buffers, buffers.slice(-2)];
  parallel(k, countOf([batches, heads]), (task) => {
    const [batch, head] = coordinatesOf(task, [batches, heads]);
    const start = plan.hasStarts ? starts.load(batch).to("i32") : sizeValue(pastLength);
    const first = task.mul(isInPlace ? room.load(ROOM) : indexOf(plan.length));
    const append = (): void => {
      k.loop(indexOf(count), (row) => {
        const from = offsetOf([batch, head, row], added.strides).add(indexOf(added.offset));
        copyRun(k, target, [fresh, from], [result, first.add(start).add(row).mul(size)], size);
      });
      k.loop({ from: start.add(indexOf(count)), to: indexOf(plan.length) }, (row) =>
        loopInPieces(k, size, target.lanes, (at, lanes) =>
          result.store(first.add(row).mul(size).add(at), constant("f32", 0, target.lanes), { count: lanes }),
        ),
      );
    };
    if (isInPlace) {
      k.if(start.lt(room.load(SHARED)), () => room.store(STATUS, 1), append);
      return;
    }
    room.store(ROOM, indexOf(plan.length));
    const past = buffers[buffers.length - 3];
    k.loop(start, (row) =>
      copyRun(
        k,
        target,
        [past, offsetOf([task, row], [pastLength, 1]).mul(size)],
        [result, first.add(row).mul(size)],
        size,
      ),
    );
    append();
  });
}

/** The same for a GPU, with a task for each element of the result, or in place for each one that is added. */
function writeExtensionByElements(k: KernelBuilder, buffers: readonly KernelBuffer[], _: unknown, plan: Plan): void {
  const { added, pastLength, length, isInPlace } = plan;
  const [batches, heads, count, size] = added.shape;
  const [[fresh, starts], [room, result]] = [buffers, buffers.slice(-2)];
  const rows = isInPlace ? count || 1 : length;
  parallel(k, countOf([batches, heads, rows, size]), (task) => {
    const [batch, head, row, column] = coordinatesOf(task, [batches, heads, rows, size]);
    const start = plan.hasStarts ? starts.load(batch).to("i32") : sizeValue(pastLength);
    const placeOf = (at: Value, capacity: Index): Value =>
      offsetOf([batch, head], [heads, 1]).mul(capacity).add(at).mul(indexOf(size)).add(column);
    const append = (at: Value, to: Value): void => {
      const from = offsetOf([batch, head, at.sub(start), column], added.strides).add(indexOf(added.offset));
      k.if(
        at.sub(start).lt(indexOf(count)),
        () => result.store(to, fresh.load(from)),
        () => result.store(to, 0),
      );
    };
    if (!isInPlace) {
      k.if(task.eq(0), () => room.store(ROOM, indexOf(length)));
      const copyPast = (): void =>
        result.store(task, buffers[buffers.length - 3].load(placeOf(row, indexOf(pastLength))));
      k.if(row.lt(start), copyPast, () => append(row, task));
      return;
    }
    // The tasks share out the rows of zeros that follow, of which there are mostly none.
    const first = start.add(row);
    const turns = sizeValue(plus(length, minus(rows, 1)))
      .sub(first)
      .div(indexOf(rows));
    const appendAll = (): void =>
      k.loop(turns, (turn) => {
        const at = turn.mul(indexOf(rows)).add(first);
        append(at, placeOf(at, room.load(ROOM)));
      });
    k.if(start.lt(room.load(SHARED)), () => room.store(STATUS, 1), appendAll);
  });
}

/** Stops the run unless each batch's new rows can follow on its past ones within `capacity`. */
export function checkStarts(trace: Trace, starts: Operand, past: Size, added: Size, capacity: Size): void {
  const places = plus(lesser(past, minus(capacity, added)), 1);
  checkIndices(trace, starts, places, "new rows start at {} in a cache that needs a start from 0 to below {}");
}

/**
 * A float32 cache of `[batches, heads, length, size]`. Each batch has its past rows up to its start, which must have
 * been checked and is their end by default, then its added rows, and then zeros.
 */
export function extendCache(trace: Trace, past: Operand, given: Operand, length: Size, starts?: Operand): Operand {
  const strided = stridedOf(given);
  const { source, ...added } = strided.strides[3] === 1 ? strided : denseOf(given);
  const room = newOperand({ dtype: "int32", shape: [3] });
  const output = newOperand({ dtype: "float32", shape: added.shape.with(2, length) }, { room });
  if (output.shape.includes(0)) return newOperand(output);
  const plan = { target: trace.target, added, pastLength: past.shape[2], length, hasStarts: starts !== undefined };
  const inputs = starts ? [source, starts] : [source];
  const failure = { code: "CacheShared", message: "rows of a cache that is shared would be overwritten" };
  const write = trace.target.isGpu ? writeExtensionByElements : writeExtension;
  trace.kernel({
    name: "cache",
    inputs: [...inputs, past],
    outputs: [room, output],
    ...planned("f32", write, { ...plan, isInPlace: false }),
    growth: { past, inPlace: { inputs, failure, ...planned("f32", write, { ...plan, isInPlace: true }) } },
  });
  return output;
}
