import { constant, type Element, type Index, type KernelBuilder, type Value } from "@kernlet/kerngen";
import type { DataType } from "@kernlet/tensor-types";
import { lanesFor } from "../layout/map.ts";
import { minus, type Size } from "../sizes/arithmetic.ts";
import { countOf } from "../sizes/shapes.ts";
import { indexOf, parallelRows } from "../trace/loops.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** The elements along one axis, in the input and in the result. Each lane follows a line of its own. */
export interface Line {
  /** The type of the values that `read` gives. */
  readonly element: Element;
  readonly lanes: number;
  read(position: Index): Value;
  /** Narrow integers wrap. */
  write(position: Index, value: Value): void;
}

/**
 * Runs `body` on every line along an axis, for work that must visit it in order.
 * The result has `length` elements along that axis, all of which `body` must write.
 */
export function walk(
  trace: Trace,
  input: Operand,
  axis: number,
  { dtype, length }: { readonly dtype: DataType; readonly length: Size },
  body: (k: KernelBuilder, line: Line) => void,
): Operand {
  const output = newOperand({ dtype, shape: input.shape.map((size, at) => (at === axis ? length : size)) });
  const columns = countOf(input.shape.slice(axis + 1));
  const lanes = columns === 1 ? 1 : Math.min(lanesFor(trace, input), lanesFor(trace, output));
  trace.kernel({
    name: "walk",
    inputs: [input],
    outputs: [output],
    build(k, [source, destination]) {
      parallelRows(k, trace.target, countOf(input.shape.slice(0, axis)), columns, (row, inPieces) =>
        inPieces(lanes, (column, count) => {
          const at = (size: Size, position: Index): Value =>
            row.mul(indexOf(size)).add(position).mul(indexOf(columns)).add(column);
          body(k, {
            element: source.wideElement,
            lanes,
            read: (position) => source.load(at(input.shape[axis], position), lanes, { count }),
            write: (position, value) => destination.store(at(length, position), value.splat(lanes), { count }),
          });
        }),
      );
    },
  });
  return output;
}

/** Combines each element with all before it along an axis, or with `reverse` all after it. */
export function runningTotals(
  trace: Trace,
  input: Operand,
  axis: number,
  start: number,
  combine: (total: Value, next: Value) => Value,
  { exclusive, reverse }: { readonly exclusive?: boolean; readonly reverse?: boolean },
): Operand {
  const length = input.shape[axis];
  return walk(trace, input, axis, { dtype: input.dtype, length }, (k, { element, lanes, read, write }) => {
    const total = k.variable(constant(element, start, lanes));
    k.loop(indexOf(length), (step) => {
      const position = reverse ? step.neg().add(indexOf(minus(length, 1))) : step;
      const before = total.get();
      const after = combine(before, read(position));
      total.set(after);
      write(position, exclusive ? before : after);
    });
  });
}
