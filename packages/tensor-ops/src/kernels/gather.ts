import { elementBytes, type Index, type KernelBuffer, type KernelBuilder, type Target } from "@kernlet/kerngen";
import { elementCount, type Shape } from "@kernlet/tensor-types";
import { coordinatesOf, loopInPieces, offsetOf } from "../trace/emit.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** Copies `length` neighbouring elements bit for bit, a whole register at a time. */
export function copyRun(
  k: KernelBuilder,
  target: Target,
  [from, fromIndex]: readonly [KernelBuffer, Index],
  [to, toIndex]: readonly [KernelBuffer, Index],
  length: number,
): void {
  const element = from.element === "bool" ? "u8" : from.element;
  const lanes = length === 1 || target.lanes === 1 ? 1 : (4 * target.lanes) / elementBytes(element);
  loopInPieces(k, length, lanes, (at, count) => {
    const value = from.as(element).load(at.add(fromIndex), lanes, lanes > 1 ? { count, as: element } : {});
    to.as(element).store(at.add(toIndex), value, { count });
  });
}

/** The table is `[batches, outer, rows, inner]`, the indices `[batches, picks]`, the result `[batches, outer, picks, inner]`. */
export interface GatherLayout {
  readonly batches: number;
  readonly outer: number;
  readonly rows: number;
  readonly inner: number;
}

/** Picks rows of a table into a tensor of `shape`. Every index must have been checked to lie below `rows`. */
export function gatherRows(
  trace: Trace,
  table: Operand,
  indices: Operand,
  { batches, outer, rows, inner }: GatherLayout,
  shape: Shape,
): Operand {
  const output = newOperand({ ...table, shape });
  const picks = elementCount(indices.shape) / batches;
  trace.kernel({
    name: "gather",
    inputs: [table, indices],
    outputs: [output],
    build(k, [source, positions, result]) {
      k.parallel(batches * outer * picks, (task) => {
        const [batch, slice, pick] = coordinatesOf(task, [batches, outer, picks]);
        const row = positions.load(batch.mul(picks).add(pick)).to("i32");
        const start = offsetOf([batch, slice, row], [outer * rows * inner, rows * inner, inner]);
        copyRun(k, trace.target, [source, start], [result, task.mul(inner)], inner);
      });
    },
  });
  return output;
}
