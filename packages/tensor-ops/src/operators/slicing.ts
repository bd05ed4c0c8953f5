import { viewed } from "../layout/map.ts";
import { copyBlock } from "../layout/slice.ts";
import { invalidArgument, requireIntegers, requireSizes } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";
import type { Size } from "../sizes/arithmetic.ts";
import { atLeast, greater, isFixed, lesser, minus, plus, quotientUp, times } from "../sizes/arithmetic.ts";
import { showShape } from "../sizes/shapes.ts";
import type { Axis } from "../trace/views.ts";
import { sizesOf, stridedOf, stridesIn } from "../trace/views.ts";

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

function isFar(at: Size): at is number {
  return isFixed(at) && Math.abs(at) >= 2 ** 31 - 1;
}

/** Slices as NumPy's `input[begin:end:step, ...]` does. */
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

    const from = stridedOf(input);
    const result: Axis[] = [];
    let { offset } = from;
    let axis = 0;
    const keepUpTo = (limit: number): void => {
      for (; axis < limit; axis++) result.push({ size: input.shape[axis], stride: from.strides[axis] });
    };
    for (const [entry, step] of steps.entries()) {
      if (entry === ellipsis) keepUpTo(axis + rank - taken);
      else if (has(options.newAxisMask, entry)) result.push({ size: 1, stride: 0 });
      else {
        if (step === 0) throw invalidArgument("a step must not be 0");
        const [size, stride] = [input.shape[axis], from.strides[axis++]];
        const [lowest, highest] = step > 0 ? [0, size] : [-1, minus(size, 1)];
        const [first, last] = step > 0 ? [lowest, highest] : [highest, lowest];
        const absolute = (at: Size): Size => (atLeast(at, 0) ? at : plus(at, size));
        // Ends far outside any tensor stand for "all", and are no numbers to calculate with.
        const within = (at: Size): Size =>
          isFar(at) ? (at > 0 ? highest : lowest) : lesser(greater(absolute(at), lowest), highest);
        const start = has(options.beginMask, entry) ? first : within(begin[entry]);
        if (has(options.shrinkMask, entry)) {
          const wanted = has(options.beginMask, entry) ? first : absolute(begin[entry]);
          if (!atLeast(wanted, 0) || atLeast(wanted, size))
            throw invalidArgument(`index ${begin[entry]} is outside an axis of size ${size}`);
        } else {
          const stop = has(options.endMask, entry) ? last : within(plus(end[entry], options.offset ? start : 0));
          const length = greater(0, quotientUp(times(minus(stop, start), Math.sign(step)), Math.abs(step)));
          result.push({ size: length, stride: isFixed(length) && length <= 1 ? 0 : times(stride, step) });
        }
        offset = plus(offset, times(start, stride));
      }
    }
    keepUpTo(rank);
    return viewed(trace, { source: from.source, shape: sizesOf(result), strides: stridesIn(result), offset }, input);
  },
  { options: ["beginMask", "endMask", "ellipsisMask", "newAxisMask", "shrinkMask", "offset"] },
);
