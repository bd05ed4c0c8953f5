import { elementCount, formatShape, stridesOf } from "@kernlet/tensor-types";
import { copyStrided } from "../layout/map.ts";
import { copyBlock } from "../layout/slice.ts";
import { invalidArgument, requireIntegers } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";
import { reshaped } from "../trace/operand.ts";

/** The block that starts at `begin` and has `sizes`, where -1 runs to the end of an axis. */
export const slice = movement("slice", ["input", "begin:ints", "sizes:ints"], (trace, [input, begin, sizes]) => {
  requireIntegers("begin", begin, input.shape.length, 0);
  requireIntegers("the sizes", sizes, input.shape.length, -1);
  const room = input.shape.map((size, axis) => size - begin[axis]);
  if (sizes.some((size, axis) => Math.max(size, 0) > room[axis])) {
    throw invalidArgument(`a slice of [${sizes}] at [${begin}] runs past the end of ${formatShape(input.shape)}`);
  }
  const shape = sizes.map((size, axis) => (size < 0 ? room[axis] : size));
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

/** Slices as NumPy's `input[begin:end:step, ...]` does. */
export const stridedSlice = movement(
  "stridedSlice",
  ["input", "begin:ints", "end:ints", "steps:ints?"],
  (trace, [input, begin, end, steps = begin.map(() => 1)], options: StridedSliceOptions) => {
    requireIntegers("end", end, begin.length);
    requireIntegers("steps", steps, begin.length);
    const has = (mask: number | undefined, entry: number): boolean => entry < 32 && (((mask ?? 0) >> entry) & 1) === 1;
    const ellipsis = begin.findIndex((_, entry) => has(options.ellipsisMask, entry));
    if (begin.some((_, entry) => entry > ellipsis && has(options.ellipsisMask, entry))) {
      throw invalidArgument("a slice may have only one ellipsis");
    }
    const taken = begin.filter((_, entry) => entry !== ellipsis && !has(options.newAxisMask, entry)).length;
    const rank = input.shape.length;
    if (taken > rank) throw invalidArgument(`cannot slice ${taken} axes of ${formatShape(input.shape)}`);

    const inputStrides = stridesOf(input.shape);
    const result: [size: number, stride: number][] = [];
    let [axis, offset] = [0, 0];
    const keepUpTo = (limit: number): void => {
      for (; axis < limit; axis++) result.push([input.shape[axis], inputStrides[axis]]);
    };
    for (const [entry, step] of steps.entries()) {
      if (entry === ellipsis) keepUpTo(axis + rank - taken);
      else if (has(options.newAxisMask, entry)) result.push([1, 0]);
      else {
        if (step === 0) throw invalidArgument("a step must not be 0");
        const [size, stride] = [input.shape[axis], inputStrides[axis++]];
        const [first, last] = step > 0 ? [0, size] : [size - 1, -1];
        const absolute = (at: number): number => (at < 0 ? at + size : at);
        const within = (at: number): number => Math.min(Math.max(at, Math.min(first, last)), Math.max(first, last));
        const wanted = has(options.beginMask, entry) ? first : absolute(begin[entry]);
        const start = within(wanted);
        if (has(options.shrinkMask, entry)) {
          if (wanted < 0 || wanted >= size)
            throw invalidArgument(`index ${begin[entry]} is outside an axis of size ${size}`);
        } else {
          const stop = has(options.endMask, entry) ? last : within(absolute(end[entry] + (options.offset ? start : 0)));
          const length = Math.max(0, Math.ceil((stop - start) / step));
          result.push([length, length > 1 ? stride * step : 0]);
        }
        offset += start * stride;
      }
    }
    keepUpTo(rank);
    const shape = result.map(([size]) => size);
    if (elementCount(shape) === elementCount(input.shape) && offset === 0) return reshaped(input, shape);
    return copyStrided(
      trace,
      input,
      shape,
      result.map(([, stride]) => stride),
      offset,
    );
  },
);
