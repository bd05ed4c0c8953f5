import type { Value } from "@kernlet/kerngen";
import { lesser, minus, pin, plus, type Size } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { coordinatesOf, indexOf, offsetOf, parallel } from "../trace/loops.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { checkIndices } from "./check.ts";
import { copyRun } from "./gather.ts";

/** Stops the run unless each batch's new rows can follow on its past ones within `capacity`. */
export function checkStarts(trace: Trace, starts: Operand, past: Size, added: Size, capacity: Size): void {
  const places = plus(lesser(past, minus(capacity, added)), 1);
  checkIndices(trace, starts, places, "new rows start at {} in a cache that needs a start from 0 to below {}");
}

/**
 * A float32 cache of `[batches, heads, capacity, size]`. Each batch has its past rows up to its start, which must
 * have been checked, then its added rows, and then zeros.
 */
export function extendCache(trace: Trace, past: Operand, added: Operand, starts: Operand, capacity: Size): Operand {
  const [batches, heads, count] = added.shape;
  const size = pin(added.shape[3]);
  const { target } = trace;
  const output = newOperand({ dtype: "float32", shape: added.shape.with(2, capacity) });
  trace.kernel({
    name: "cache",
    inputs: [past, added, starts],
    outputs: [output],
    build(k, [old, fresh, places, result]) {
      parallel(k, countOf([batches, heads]), (head) => {
        const start = places.load(coordinatesOf(head, [batches, heads])[0]).to("i32");
        const end = start.add(indexOf(count));
        const at = (rows: Size, row: Value): Value => offsetOf([head, row], [rows, 1]).mul(size);
        k.loop(start, (row) => copyRun(k, target, [old, at(past.shape[2], row)], [result, at(capacity, row)], size));
        k.loop({ from: start, to: end }, (row) =>
          copyRun(k, target, [fresh, at(count, row.sub(start))], [result, at(capacity, row)], size),
        );
        k.loop({ from: end, to: indexOf(capacity) }, (row) =>
          k.loop(size, (column) => result.store(at(capacity, row).add(column), 0)),
        );
      });
    },
  });
  return output;
}
