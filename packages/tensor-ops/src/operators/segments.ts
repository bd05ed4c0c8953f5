import type { Value } from "@kernlet/kerngen";
import { integerRange, quote, tensor } from "@kernlet/tensor-types";
import { check } from "../kernels/check.ts";
import { filled, requireIndices, scatterRows } from "../kernels/scatter.ts";
import { invalidArgument, requireIntegers, requireRank, requireShape, requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import { constantOf } from "../trace/operand.ts";

const LARGEST_FLOAT32 = 3.4028234663852886e38;

/** The options of {@link reduceSegments}. */
export interface SegmentOptions {
  /** `"sum"` by default. An empty segment gives 0, 1, or the type's least or greatest finite number. */
  readonly reduction?: "sum" | "product" | "max" | "min";
}

/** Reduces the slices of the input that have the same id into one of `count` rows. A negative id drops its slice. */
export const reduceSegments = defineOperator(
  "reduceSegments",
  ["input", "ids", "count:ints"],
  (trace, [input, ids, count], { reduction = "sum" }: SegmentOptions) => {
    const { dtype, shape } = input;
    requireType("the input", input, "float32", "int32");
    requireIndices("the ids", ids);
    requireShape("the ids", ids, shape.slice(0, ids.shape.length));
    requireIntegers("the count", count, 1, 0);
    const [least, most] = dtype === "float32" ? [-LARGEST_FLOAT32, LARGEST_FLOAT32] : integerRange(dtype);
    const reductions = { sum: [0, "add"], product: [1, "mul"], max: [least, "max"], min: [most, "min"] } as const;
    if (!Object.hasOwn(reductions, reduction)) throw invalidArgument(`there is no reduction ${quote(`${reduction}`)}`);
    const [start, operation] = reductions[reduction];
    check(trace, ids, (id) => id.ge(count[0]), {
      code: "IndexOutOfRange",
      message: `id {} is outside ${count} segments`,
    });
    const output = filled(trace, { dtype, shape: [...count, ...shape.slice(ids.shape.length)] }, start);
    return scatterRows(trace, output, ids, input, (held: Value, update: Value) => update[operation](held));
  },
  { options: ["reduction"] },
);

/** Sums the rows that have the same id. The ids must not fall, and the last one decides how many sums there are. */
export const segmentSum = defineOperator("segmentSum", ["input", "ids:ints"], (trace, [input, ids]) => {
  requireRank("the input", input, 1, Infinity);
  const falling = ids.findIndex((id, row) => id < (ids[row - 1] ?? 0));
  if (falling >= 0) throw invalidArgument(`the ids must rise from 0, got ${ids[falling]} for row ${falling}`);
  return reduceSegments.on(trace, input, constantOf(tensor("int32", [ids.length], ids)), (ids.at(-1) ?? -1) + 1)[0];
});
