import { normalizeAxis } from "@kernlet/tensor-types";
import { viewed } from "../layout/copy.ts";
import { copyBlock } from "../layout/slice.ts";
import { invalidArgument, requireIntegers, requireSizes } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";
import { atLeast, greater, isFixed, lesser, minus, plus, quotientUp, type Size, times } from "../sizes/arithmetic.ts";
import { positionOf, showShape } from "../sizes/shapes.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { stridedOf } from "../trace/views.ts";

/** The block that starts at `begin` and has `sizes`, where -1 runs to the end of an axis. */
export const slice = movement("slice", ["input", "begin:sizes", "sizes:sizes"], (trace, [input, begin, sizes]) => {
  requireSizes("begin", begin, input.shape.length, 0);
  requireSizes("the sizes", sizes, input.shape.length, -1);
  const room = input.shape.map((size, axis) => minus(size, begin[axis]));
  if (sizes.some((size, axis) => !atLeast(room[axis], greater(size, 0)))) {
    throw invalidArgument(`a slice of [${sizes}] at [${begin}] runs past the end of ${showShape(input.shape)}`);
  }
  const shape = sizes.map((size, axis) => (atLeast(size, 0) ? size : room[axis]));
  return copyBlock(trace, input, begin, shape);
});

/** The positions that a slice takes along one axis. All of them lie within it. */
interface Cut {
  readonly start: Size;
  readonly length: Size;
  readonly step: number;
}

/** A bound this far out stands for an end of any axis, and is no number to calculate with. */
const FAR = 2 ** 31 - 1;

function fromStart(at: Size, size: Size): Size {
  return atLeast(at, 0) ? at : plus(at, size);
}

/** A bound, counted from the start and moved to the nearest place where a walk by `step` can begin or end. */
function clampBound(at: Size, size: Size, step: number): Size {
  if (step === 0) throw invalidArgument("a step must not be 0");
  const [lowest, highest] = step > 0 ? [0, size] : [-1, minus(size, 1)];
  if (isFixed(at) && Math.abs(at) >= FAR) return at > 0 ? highest : lowest;
  return lesser(greater(fromStart(at, size), lowest), highest);
}

function cutOf(size: Size, begin: Size, end: Size, step: number): Cut {
  const [start, stop] = [clampBound(begin, size, step), clampBound(end, size, step)];
  return { start, step, length: greater(0, quotientUp(times(minus(stop, start), Math.sign(step)), Math.abs(step))) };
}

/** What is left of the input after the cuts. An axis without one stays whole. */
function applyCuts(trace: Trace, input: Operand, cuts: readonly (Cut | undefined)[]): Operand {
  const from = stridedOf(input);
  const shape = input.shape.map((size, axis) => cuts[axis]?.length ?? size);
  const strides = from.strides.map((stride, axis) => {
    const cut = cuts[axis];
    return !cut ? stride : isFixed(cut.length) && cut.length <= 1 ? 0 : times(stride, cut.step);
  });
  const starts = shape.map((_, axis) => cuts[axis]?.start ?? 0);
  const offset = plus(from.offset, positionOf(starts, from.strides));
  return viewed(trace, { source: from.source, shape, strides, offset }, input);
}

/** The options of {@link sliceAxes}. */
export interface SliceAxesOptions {
  /** With a negative step, a start before the axis is its first element, and an end of 2^31 - 1 or more takes that in. */
  readonly reachesFirst?: boolean;
}

/**
 * Takes `start:end:step` along each of `axes`, which are the leading ones by default. As in NumPy, a negative bound
 * counts from the end, and one outside the axis is moved to its edge. The result has the input's rank.
 */
export const sliceAxes = movement(
  "sliceAxes",
  ["input", "starts:sizes", "ends:sizes", "axes:ints?", "steps:ints?"],
  (trace, [input, starts, ends, axes = [...starts.keys()], steps = starts.map(() => 1)], options: SliceAxesOptions) => {
    requireSizes("the ends", ends, starts.length);
    requireIntegers("the axes", axes, starts.length);
    requireIntegers("the steps", steps, starts.length);
    const cuts: Cut[] = [];
    for (const [entry, given] of axes.entries()) {
      const axis = normalizeAxis(given, input.shape.length);
      if (cuts[axis]) throw invalidArgument(`the axes [${axes}] name axis ${axis} twice`);
      const [size, step] = [input.shape[axis], steps[entry]];
      let [start, end] = [starts[entry], ends[entry]];
      if (options.reachesFirst && step < 0) {
        start = greater(clampBound(start, size, step), 0);
        if (isFixed(end) && end >= FAR) end = -FAR;
      }
      cuts[axis] = cutOf(size, start, end, step);
    }
    return applyCuts(trace, input, cuts);
  },
  { options: ["reachesFirst"] },
);

/** The options of {@link stridedSlice}. Bit `i` of a mask speaks of entry `i` of `begin`, `end` and `steps`. */
export interface StridedSliceOptions {
  /** Starts at the first element, whatever `begin` says. */
  readonly beginMask?: number;
  /** Runs to the last element, whatever `end` says. */
  readonly endMask?: number;
  /** Stands for all the axes that no other entry takes. */
  readonly ellipsisMask?: number;
  /** Inserts an axis of size 1. */
  readonly newAxisMask?: number;
  /** Takes the one element at `begin`, and drops the axis. */
  readonly shrinkMask?: number;
  /** `end` counts from `begin`. */
  readonly offset?: boolean;
}

/** {@link sliceAxes} in TensorFlow's terms, where masks also add and drop axes as NumPy's `input[...]` can. */
export const stridedSlice = movement(
  "stridedSlice",
  ["input", "begin:sizes", "end:sizes", "steps:ints?"],
  (trace, [input, begin, end, steps = begin.map(() => 1)], options: StridedSliceOptions) => {
    requireSizes("end", end, begin.length);
    requireIntegers("steps", steps, begin.length);
    const has = (mask: number | undefined, entry: number): boolean => entry < 32 && (((mask ?? 0) >> entry) & 1) === 1;
    const ellipsis = begin.findIndex((_, entry) => has(options.ellipsisMask, entry));
    if (begin.some((_, entry) => entry > ellipsis && has(options.ellipsisMask, entry))) {
      throw invalidArgument("a slice may have only one ellipsis");
    }
    const taken = begin.filter((_, entry) => entry !== ellipsis && !has(options.newAxisMask, entry)).length;
    const rank = input.shape.length;
    if (taken > rank) throw invalidArgument(`cannot slice ${taken} axes of ${showShape(input.shape)}`);

    const cuts: Cut[] = [];
    const shape: Size[] = [];
    let axis = 0;
    const keepUpTo = (limit: number): void => {
      while (axis < limit) shape.push(input.shape[axis++]);
    };
    for (const [entry, step] of steps.entries()) {
      if (entry === ellipsis) keepUpTo(axis + rank - taken);
      else if (has(options.newAxisMask, entry)) shape.push(1);
      else {
        const size = input.shape[axis];
        const first = has(options.beginMask, entry) ? -FAR * Math.sign(step) : begin[entry];
        const start = clampBound(first, size, step);
        if (has(options.shrinkMask, entry)) {
          const wanted = has(options.beginMask, entry) ? start : fromStart(first, size);
          if (!atLeast(wanted, 0) || atLeast(wanted, size)) {
            throw invalidArgument(`index ${begin[entry]} is outside an axis of size ${size}`);
          }
          cuts[axis++] = { start, length: 1, step };
        } else {
          const last = has(options.endMask, entry)
            ? FAR * Math.sign(step)
            : plus(end[entry], options.offset ? start : 0);
          cuts[axis] = cutOf(size, first, last, step);
          shape.push(cuts[axis++].length);
        }
      }
    }
    keepUpTo(rank);
    return reshaped(applyCuts(trace, input, cuts), shape);
  },
  { options: ["beginMask", "endMask", "ellipsisMask", "newAxisMask", "shrinkMask", "offset"] },
);
