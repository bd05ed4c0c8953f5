import { constant, type Value } from "@kernlet/kerngen";
import { normalizeAxis } from "@kernlet/tensor-types";
import { COMBINERS } from "../formulas/reducers.ts";
import { runningTotals, walk } from "../kernels/walk.ts";
import { invalidShape, requireIntegers, requireType } from "../operator/checks.ts";
import { defineOpenOperator, type Operator } from "../operator/define.ts";
import { NUMBERS } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { finish, resultType, toReal } from "../quantization/real.ts";
import { showShape } from "../sizes/shapes.ts";
import { indexOf } from "../trace/loops.ts";
import { elementOf, type Operand, reshaped } from "../trace/operand.ts";

function oneAxis({ shape }: Operand, axes: readonly number[] = [-1]): number {
  requireIntegers("axis", axes, 1);
  return normalizeAxis(axes[0], shape.length);
}

/** The options of {@link argMax} and {@link argMin}. */
export interface SearchOptions extends OutputOptions {
  /** Keeps the axis, with a size of 1. */
  readonly keepDims?: boolean;
  /** Of equal values, takes the last. */
  readonly last?: boolean;
}

/** @__NO_SIDE_EFFECTS__ */
function search(
  name: string,
  beats: (next: Value, best: Value) => Value,
): Operator<["input", "axis:ints?"], SearchOptions> {
  return defineOpenOperator(
    name,
    ["input", "axis:ints?"],
    (trace, [input, axes], options: SearchOptions) => {
      const { dtype } = options.output ?? { dtype: "int32" };
      requireType("the input", input, ...NUMBERS, "bool");
      requireType("the output", { dtype }, "int32", "int64");
      const { shape } = input;
      const axis = oneAxis(input, axes);
      if (shape[axis] === 0) throw invalidShape(`axis ${axis} of ${showShape(shape)} has no element to choose`);
      const positions = walk(trace, input, axis, { dtype, length: 1 }, (k, { lanes, read, write }) => {
        const numberAt = (position: Value | 0): Value =>
          input.dtype === "bool" ? read(position).to("i32") : read(position);
        const best = k.variable(numberAt(0));
        const found = k.variable(constant("i32", 0, lanes));
        k.loop({ from: 1, to: indexOf(shape[axis]) }, (position) => {
          const next = numberAt(position);
          const isBetter = options.last ? beats(next, best.get()).or(next.eq(best.get())) : beats(next, best.get());
          best.set(isBetter.select(next, best.get()));
          found.set(isBetter.select(position, found.get()));
        });
        write(0, found.get().to(elementOf({ dtype })));
      });
      return options.keepDims ? positions : reshaped(positions, shape.toSpliced(axis, 1));
    },
    { options: ["keepDims", "last"] },
  );
}

/** The position of the first greatest value along an axis, the last by default. It is int32, or int64 by `output`. */
export const argMax = search("argMax", (next, best) => next.gt(best));

/** The position of the first least value along an axis, the last by default. It is int32, or int64 by `output`. */
export const argMin = search("argMin", (next, best) => next.lt(best));

/** The options of {@link cumulativeSum}. */
export interface CumulativeSumOptions extends OutputOptions {
  /** Leaves each element out of its own sum, so that the first sum is 0. */
  readonly exclusive?: boolean;
  /** Adds from the end of the axis. */
  readonly reverse?: boolean;
}

/** The running sums along an axis, the last by default. Integers wrap. */
export const cumulativeSum = defineOpenOperator(
  "cumulativeSum",
  ["input", "axis:ints?"],
  (trace, [input, axes], options: CumulativeSumOptions) => {
    requireType("the input", input, ...NUMBERS);
    const axis = oneAxis(input, axes);
    const sums = runningTotals(trace, toReal(trace, input), axis, 0, COMBINERS.sum, options);
    return finish(trace, sums, resultType(input, options));
  },
  { options: ["exclusive", "reverse"] },
);
