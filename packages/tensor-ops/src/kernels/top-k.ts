import { constant, type Index, type KernelBuffer, type KernelBuilder, type Value } from "@kernlet/kerngen";
import { movedType } from "../layout/moved.ts";
import type { Size } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { indexOf, parallel } from "../trace/loops.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/**
 * Writes the columns of a row's `count` greatest elements to `columns` from `base` on, greatest first.
 * They are kept there as a heap with the weakest on top, so most elements cost one comparison.
 */
function selectColumns(
  k: KernelBuilder,
  keyAt: (column: Index) => Value,
  length: Index,
  [columns, base]: readonly [KernelBuffer, Value],
  count: Index,
): void {
  const zero = constant("i32", 0);
  const get = (slot: Index): Value => columns.load(base.add(slot));
  const set = (slot: Index, column: Value): void => columns.store(base.add(slot), column);
  const isWeaker = (a: Value, b: Value): Value => {
    const [x, y] = [keyAt(a), keyAt(b)];
    return x.lt(y).or(x.eq(y).and(a.gt(b)));
  };
  const sink = (column: Value, from: Value, size: Value): void => {
    const [hole, parents] = [k.variable(from), k.variable(size.shr(1))];
    k.while(
      () => hole.get().lt(parents.get()),
      () => {
        const left = hole.get().mul(2).add(1);
        const right = left.add(1).min(size.sub(1));
        const slot = isWeaker(get(right), get(left)).select(right, left);
        const child = get(slot);
        const descend = (): void => {
          set(hole.get(), child);
          hole.set(slot);
        };
        k.if(isWeaker(child, column), descend, () => parents.set(0));
      },
    );
    set(hole.get(), column);
  };

  const size = zero.add(count);
  k.loop(count, (done) => {
    const column = size.sub(1).sub(done);
    sink(column, column, size);
  });
  const threshold = k.variable(keyAt(get(0)));
  k.loop({ from: count, to: length }, (column) =>
    k.if(keyAt(column).gt(threshold.get()), () => {
      sink(column, zero, size);
      threshold.set(keyAt(get(0)));
    }),
  );
  k.loop(typeof count === "number" ? count - 1 : count.sub(1), (done) => {
    const end = size.sub(1).sub(done);
    const last = get(end);
    set(end, get(0));
    sink(last, zero, end);
  });
}

/** The `kept` greatest elements along the last axis and their int32 columns. Of equal ones, the first wins. */
export function greatest(trace: Trace, input: Operand, kept: Size): [values: Operand, columns: Operand] {
  const shape = input.shape.with(-1, kept);
  const outputs: [Operand, Operand] = [newOperand(movedType(input, shape)), newOperand({ dtype: "int32", shape })];
  trace.kernel({
    name: "topK",
    inputs: [input],
    outputs,
    build(k, [source, values, columns]) {
      const [length, count] = [input.shape[input.shape.length - 1], kept].map(indexOf);
      parallel(k, countOf(shape.slice(0, -1)), (row) => {
        const at = (column: Index): Value => source.load(row.mul(length).add(column));
        // A NaN would be neither weaker nor stronger than anything, and so jam the heap.
        const keyAt = (column: Index): Value => (source.element[0] === "f" ? at(column).max(-Infinity) : at(column));
        const base = row.mul(count);
        selectColumns(k, keyAt, length, [columns, base], count);
        k.loop(count, (slot) => values.store(base.add(slot), at(columns.load(base.add(slot)))));
      });
    },
  });
  return outputs;
}
