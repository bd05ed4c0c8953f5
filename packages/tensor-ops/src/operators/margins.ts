import { normalizeAxis } from "@kernlet/tensor-types";
import { sizeList } from "../kernels/size-list.ts";
import { viewed } from "../layout/copy.ts";
import type { Edges } from "../layout/pad.ts";
import { copyBlock } from "../layout/slice.ts";
import { invalidArgument, requireSizes } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";
import {
  atLeast,
  equal,
  greater,
  lesser,
  minus,
  pin,
  plus,
  quotient,
  quotientUp,
  type Size,
  times,
} from "../sizes/arithmetic.ts";
import { showShape } from "../sizes/shapes.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { stridedOf } from "../trace/views.ts";
import { tile } from "./filling.ts";
import { concat } from "./joining.ts";
import { pad } from "./padding.ts";

/** The options of {@link padAxes}. */
export interface PadAxesOptions {
  /** `a b c` goes on with the value, which is the default, or as `c c`, as `b a` or as `a b`. */
  readonly mode?: "constant" | "edge" | "reflect" | "wrap";
}

/** `length` slices along an axis, from `start` on and `step` apart. */
function stepAlong(trace: Trace, input: Operand, axis: number, start: Size, length: Size, step: number): Operand {
  const { source, strides, offset } = stridedOf(input);
  const shape = input.shape.with(axis, length);
  const first = plus(offset, times(start, strides[axis]));
  return viewed(
    trace,
    { source, shape, strides: strides.with(axis, times(strides[axis], step)), offset: first },
    input,
  );
}

/** Continues one axis with its own elements. */
function extend(trace: Trace, input: Operand, axis: number, [before, after]: Edges, mode: string): Operand {
  const size = input.shape[axis];
  if (before === 0 && after === 0) return input;
  if (size === 0) throw invalidArgument(`axis ${axis} of ${showShape(input.shape)} has nothing to pad with`);
  const part = (start: Size, length: Size, step: number): Operand[] =>
    equal(length, 0) ? [] : [stepAlong(trace, input, axis, start, length, step)];
  const around = (head: Operand[], tail: Operand[]): Operand =>
    concat.on(trace, [...head, input, ...tail], { axis })[0];
  const isWithin = (reach: Size): boolean => atLeast(reach, before) && atLeast(reach, after);
  const [last, inner] = [minus(size, 1), minus(size, 2)];
  if (mode === "edge" || size === 1) return around(part(0, before, 0), part(last, after, 0));
  if (mode === "reflect" && isWithin(last)) return around(part(before, before, -1), part(inner, after, -1));
  if (mode === "wrap" && isWithin(size)) return around(part(minus(size, before), before, 1), part(0, after, 1));

  // A margin that is wider than the input goes round more than once.
  const period = mode === "wrap" ? input : around([], part(inner, inner, -1));
  const length = pin(period.shape[axis]);
  const start = minus(times(quotientUp(before, length), length), before);
  const total = plus(size, plus(before, after));
  const repeats = input.shape.map((_, at) => (at === axis ? quotientUp(plus(start, total), length) : 1));
  return stepAlong(trace, tile.on(trace, period, sizeList(trace, repeats))[0], axis, start, total, 1);
}

/** One entry for each axis of the input: `edgesOf` for those in `axes`, and no margins for the others. */
function edgesAlong(
  { shape }: Operand,
  axes: readonly number[],
  edgesOf: (entry: number, size: Size) => Edges,
): Edges[] {
  const named = axes.map((axis) => normalizeAxis(axis, shape.length));
  if (new Set(named).size < axes.length) throw invalidArgument(`the axes [${axes}] name one axis twice`);
  return shape.map((size, axis) => (named.includes(axis) ? edgesOf(named.indexOf(axis), size) : [0, 0]));
}

function withMargins(trace: Trace, input: Operand, edges: readonly Edges[], mode: string, value?: Operand): Operand {
  const cuts = edges.map(([before, after], axis) => {
    const size = input.shape[axis];
    const total = plus(size, plus(before, after));
    if (!atLeast(total, 0)) throw invalidArgument(`cannot pad an axis of size ${size} by ${before} and ${after}`);
    const start = lesser(greater(times(before, -1), 0), size);
    const length = greater(minus(plus(size, lesser(after, 0)), start), 0);
    const head = lesser(greater(before, 0), total);
    return { start, length, margins: [head, minus(total, plus(head, length))] as const };
  });
  const kept = copyBlock(
    trace,
    input,
    cuts.map(({ start }) => start),
    cuts.map(({ length }) => length),
  );
  if (mode === "constant")
    return pad.on(
      trace,
      kept,
      sizeList(
        trace,
        cuts.flatMap(({ margins }) => margins),
      ),
      value,
    )[0];
  return cuts.reduce((padded, { margins }, axis) => extend(trace, padded, axis, margins, mode), kept);
}

/**
 * Adds margins to some axes, or to all. `amounts` holds those before each of the axes, and then those after them.
 * A negative amount cuts elements off, before any are added.
 */
export const padAxes = movement(
  "padAxes",
  ["input", "amounts:sizes", "value?", "axes:ints?"],
  (trace, [input, amounts, value, axes = [...input.shape.keys()]], { mode = "constant" }: PadAxesOptions) => {
    if (!["constant", "edge", "reflect", "wrap"].includes(mode)) throw invalidArgument(`there is no mode "${mode}"`);
    requireSizes("the amounts", amounts, 2 * axes.length);
    const edges = edgesAlong(input, axes, (entry) => [amounts[entry], amounts[axes.length + entry]]);
    return withMargins(trace, input, edges, mode, value?.shape.includes(0) ? undefined : value);
  },
  { options: ["mode"] },
);

/** Brings some axes, or all, to `sizes`, by cutting or adding zeros at both ends. An odd element goes at the end. */
export const cropOrPad = movement(
  "cropOrPad",
  ["input", "sizes:sizes", "axes:ints?"],
  (trace, [input, sizes, axes = [...input.shape.keys()]]) => {
    requireSizes("the sizes", sizes, axes.length, 0);
    const edges = edgesAlong(input, axes, (entry, size) => {
      const growth = minus(sizes[entry], size);
      const before = atLeast(growth, 0) ? quotient(growth, 2) : quotientUp(growth, 2);
      return [before, minus(growth, before)];
    });
    return withMargins(trace, input, edges, "constant");
  },
);
