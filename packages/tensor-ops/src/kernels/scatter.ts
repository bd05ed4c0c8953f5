import type { Value } from "@kernlet/kerngen";
import { fillView } from "../layout/copy.ts";
import { lanesFor } from "../layout/map.ts";
import { requireType } from "../operator/checks.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { quotient, type Size } from "../sizes/arithmetic.ts";
import { countOf, denseStrides, type OpenType, type Sizes } from "../sizes/shapes.ts";
import { indexOf, offsetOf, parallelRows, sizeValue } from "../trace/loops.ts";
import { newOperand, type Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { viewOf } from "../trace/views.ts";
import { check } from "./check.ts";

/** The options of an operator that takes indices. */
export interface IndexOptions extends OutputOptions {
  /** A negative index counts from the end of its axis, as in NumPy and ONNX. By default it lies outside the axis. */
  readonly fromEnd?: boolean;
}

/** An index that counts from the end if it is negative, as one that counts from the start. */
export function countedFromStart(index: Value, size: Size): Value {
  return index.lt(0).select(index.add(sizeValue(size).to(index.element)), index);
}

/** Requires a type that indices may have. */
export function requireIndices(name: string, indices: OpenType): void {
  requireType(name, indices, "int16", "int32", "int64");
}

/** Checks the coordinates along the last axis of `indices` against `sizes`, and gives their row-major positions. */
export function positionsOf(trace: Trace, indices: Operand, sizes: Sizes, { fromEnd }: IndexOptions): Operand {
  requireIndices("the indices", indices);
  const isOutside = (index: Value, position: Value): Value => {
    const axis = position.rem(sizes.length);
    const size = sizes
      .reduce((found, own, i) => axis.eq(i).select(sizeValue(own), found), sizeValue(0))
      .to(index.element);
    return index.ge(size).or(index.lt(fromEnd ? size.neg() : 0));
  };
  const message = `index {} is outside [${sizes.map(() => "{}").join(", ")}]`;
  check(trace, indices, isOutside, { code: "IndexOutOfRange", message }, sizes);
  const count = countOf(indices.shape.slice(0, -1));
  const positions = newOperand({ dtype: "int32", shape: [count] });
  trace.kernel({
    name: "positions",
    inputs: [indices],
    outputs: [positions],
    build(k, [coordinates, result]) {
      parallelRows(k, trace.target, undefined, count, (_, inPieces) =>
        inPieces(1, (row) => {
          const at = sizes.map((size, axis) => {
            const coordinate = coordinates.load(row.mul(sizes.length).add(axis)).to("i32");
            return fromEnd ? countedFromStart(coordinate, size) : coordinate;
          });
          result.store(row, offsetOf(at, denseStrides(sizes)));
        }),
      );
    },
  });
  return positions;
}

/** A new tensor that holds a literal, or the one element of an operand, everywhere. */
export function filled<S extends Size>(trace: Trace, type: OpenType<S>, filler: number | Operand): Operand<S> {
  const output = newOperand(type);
  fillView(trace, type.shape, viewOf(output), filler);
  return output;
}

/**
 * Combines each row of `updates`, in order, into the row of `output` that `rows` names, and returns `output`.
 * A negative row is skipped; any other must have been checked to exist. Earlier steps must have filled `output`.
 */
export function scatterRows<S extends Size>(
  trace: Trace,
  output: Operand<S>,
  rows: Operand,
  updates: Operand,
  combine: (held: Value, update: Value) => Value,
): Operand<S> {
  const count = countOf(rows.shape);
  if (updates.shape.includes(0)) return output;
  const length = quotient(countOf(updates.shape), count);
  const lanes = length === 1 ? 1 : lanesFor(trace, output);
  trace.kernel({
    name: "scatter",
    inputs: [rows, updates],
    outputs: [output],
    build(k, [targets, source, result]) {
      // Updates may name the same row, so only columns are independent.
      parallelRows(k, trace.target, undefined, length, (_, inPieces) =>
        k.loop(indexOf(count), (update) => {
          const row = targets.load(update);
          k.if(row.ge(0), () =>
            inPieces(lanes, (column, count) => {
              const at = row.to("i32").mul(indexOf(length)).add(column);
              const value = source.load(update.mul(indexOf(length)).add(column), lanes, { count });
              result.store(at, combine(result.load(at, lanes, { count }), value), { count });
            }),
          );
        }),
      );
    },
  });
  return output;
}
