import { KernletError, normalizeAxis } from "@kernlet/tensor-types";
import { copyBlock } from "../layout/slice.ts";
import { invalidShape, requireIntegers, requireSizes } from "../operator/checks.ts";
import { movement } from "../operator/families.ts";
import { atLeast, equal, greater, minus, pin, plus, quotient, remainder, type Size } from "../sizes/arithmetic.ts";
import { type Operand, reshaped } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** Each part takes a step of its own. */
const MOST_PARTS = 65536;

/** The options of {@link split}. */
export interface SplitOptions {
  /** How many parts there are. Needed only where no sizes are given. */
  readonly count?: number;
}

/** The options of {@link unstack}. */
export interface UnstackOptions {
  /** 0 by default. */
  readonly axis?: number;
  /** The size that the axis must have. */
  readonly count?: number;
}

function cut(trace: Trace, input: Operand, axis: number, count: number, sizeOf: (part: number) => Size): Operand[] {
  if (count > MOST_PARTS) throw new KernletError("LimitExceeded", `expected at most ${MOST_PARTS} parts, got ${count}`);
  const begin = input.shape.map((): Size => 0);
  return Array.from({ length: count }, (_, part) => {
    const block = copyBlock(trace, input, begin, input.shape.with(axis, sizeOf(part)));
    begin[axis] = plus(begin[axis], sizeOf(part));
    return block;
  });
}

/** Cuts a tensor along an axis into `count` equal parts, or into parts of `sizes`, where one -1 takes what is left. */
export const split = movement(
  "split",
  ["input", "axis:ints", "sizes:sizes?"],
  (trace, [input, axes, sizes], { count = sizes?.length ?? 0 }: SplitOptions) => {
    requireIntegers("the axis", axes, 1);
    requireIntegers("count", [count], 1, 1);
    const axis = normalizeAxis(axes[0], input.shape.length);
    const length = input.shape[axis];
    if (!sizes) {
      if (!equal(remainder(length, count), 0))
        throw invalidShape(`an axis of size ${length} does not make ${count} equal parts`);
      return cut(trace, input, axis, count, () => quotient(length, count));
    }
    requireSizes("the sizes", sizes, count, -1);
    const rest = sizes.reduce((left, size) => minus(left, greater(size, 0)), length);
    if (sizes.filter((size) => !atLeast(size, 0)).length > 1 || !(sizes.includes(-1) ? atLeast : equal)(rest, 0)) {
      throw invalidShape(`the sizes [${sizes}] do not add up to an axis of size ${length}`);
    }
    return cut(trace, input, axis, count, (part) => (sizes[part] === -1 ? rest : sizes[part]));
  },
  { options: ["count"] },
);

/** The slices along an axis, each without that axis. */
export const unstack = movement(
  "unstack",
  ["input"],
  (trace, [input], options: UnstackOptions) => {
    const axis = normalizeAxis(options.axis ?? 0, input.shape.length);
    const length = pin(input.shape[axis]);
    const { count = length } = options;
    if (count !== length) throw invalidShape(`expected ${count} slices, got ${length}`);
    return cut(trace, input, axis, count, () => 1).map((part) => reshaped(part, input.shape.toSpliced(axis, 1)));
  },
  { options: ["axis", "count"] },
);
