import type { Value } from "@kernlet/kerngen";
import { normalizeAxis } from "@kernlet/tensor-types";
import { expOfNegative, log1p } from "../formulas/elementary.ts";
import { COMBINERS } from "../formulas/reducers.ts";
import { runningTotals } from "../kernels/walk.ts";
import { requireIntegers, requireType, type TypeClass } from "../operator/checks.ts";
import { defineOpenOperator, type Operator } from "../operator/define.ts";
import type { CumulativeSumOptions } from "./scanning.ts";

/** @__NO_SIDE_EFFECTS__ */
function running(
  name: string,
  types: readonly TypeClass[],
  start: number,
  combine: (total: Value, next: Value) => Value,
): Operator<["input", "axis:ints"], CumulativeSumOptions> {
  return defineOpenOperator(
    name,
    ["input", "axis:ints"],
    (trace, [input, axes], options: CumulativeSumOptions) => {
      requireType("the input", input, ...types);
      requireIntegers("axis", axes, 1);
      return runningTotals(trace, input, normalizeAxis(axes[0], input.shape.length), start, combine, options);
    },
    { options: ["exclusive", "reverse"] },
  );
}

/** The running products along an axis. Integers wrap. */
export const cumulativeProduct = running("cumulativeProduct", ["float32", "float64", "integer"], 1, COMBINERS.product);

/** The logarithms of the running sums of `e^x` along an axis. */
export const cumulativeLogSumExp = running("cumulativeLogSumExp", ["float32", "float64"], -Infinity, (a, b) => {
  // Equal infinities have no difference.
  const gap = a.eq(b).select(0, a.sub(b).abs());
  return a.max(b).add(log1p(expOfNegative(gap.neg())));
});
