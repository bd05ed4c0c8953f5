import { dequantizeValue } from "@kernlet/convert";
import { elementCount, normalizeAxis } from "@kernlet/tensor-types";
import { mapReal, resultType } from "../kernels/real.ts";
import { floatSum, reduce } from "../kernels/reduce.ts";
import { isQuantized, perTensor, requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { REALS } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { reshaped } from "../trace/operand.ts";

/** The options of a reduction. */
export interface ReduceOptions extends OutputOptions {
  /** Keeps the reduced axes, with a size of 1. */
  readonly keepDims?: boolean;
}

/** The mean along some axes, or of all elements. */
export const mean = defineOperator("mean", ["input", "axes:ints?"], (trace, [input, given], options: ReduceOptions) => {
  requireType("the input", input, ...REALS);
  const axes = given?.map((axis) => normalizeAxis(axis, input.shape.length)) ?? [...input.shape.keys()];
  const count = elementCount(input.shape.filter((_, axis) => axes.includes(axis)));
  const scale = isQuantized(input) ? perTensor("input", input) : undefined;
  const sums = reduce(trace, input, axes, floatSum(scale && ((x) => dequantizeValue(x, scale.scale, scale.zeroPoint))));
  const means = mapReal(trace, [sums], resultType(input, options), (sum) => sum.div(count));
  return options.keepDims
    ? means
    : reshaped(
        means,
        input.shape.filter((_, axis) => !axes.includes(axis)),
      );
});
