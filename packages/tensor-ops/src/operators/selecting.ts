import { integerRange, KernletError } from "@kernlet/tensor-types";
import { findNonzero, findUnique } from "../host/selection.ts";
import { requireIndices } from "../kernels/scatter.ts";
import { greatest } from "../kernels/top-k.ts";
import { map } from "../layout/map.ts";
import { movedType } from "../layout/moved.ts";
import { invalidArgument, requireIntegers, requireRank, requireType } from "../operator/checks.ts";
import { defineOpenOperator, defineOperator } from "../operator/define.ts";

/** A `Map` holds no more keys than this. */
const LONGEST_UNIQUE_INPUT = 2 ** 24;

/** The options of {@link topK}. */
export interface TopKOptions {
  /** `"int32"` by default. */
  readonly indexType?: "int16" | "int32" | "int64";
}

/**
 * The `k` greatest elements along the last axis, greatest first, and their indices.
 * Equal elements keep their order, and NaN counts as negative infinity.
 */
export const topK = defineOperator(
  "topK",
  ["input", "k:ints"],
  (trace, [input, k], { indexType: dtype = "int32" }: TopKOptions) => {
    requireType("the input", input, "float32", "float64", "integer");
    requireRank("the input", input, 1, Infinity);
    requireIntegers("k", k, 1, 0);
    requireIndices("the indices", { dtype, shape: [] });
    const length = input.shape[input.shape.length - 1];
    if (k[0] > length) throw invalidArgument(`cannot take the top ${k} of ${length} elements`);
    if (length - 1 > integerRange(dtype)[1]) throw invalidArgument(`${dtype} cannot index ${length} elements`);
    const [values, columns] = greatest(trace, input, k[0]);
    if (dtype === "int32") return [values, columns] as const;
    return [values, map(trace, [columns], { dtype }, (x) => (dtype === "int64" ? x.to("i64") : x))] as const;
  },
  { options: ["indexType"] },
);

/** The options of {@link unique}. */
export interface UniqueOptions {
  /** `"int32"` by default. */
  readonly indexType?: "int32" | "int64";
}

/** The distinct elements of a vector in the order in which they first appear, and each element's index among them. */
export const unique = defineOperator(
  "unique",
  ["input"],
  (trace, [input], { indexType = "int32" }: UniqueOptions) => {
    const indexed = { dtype: indexType, shape: input.shape };
    requireType("the input", input, "float32", "float64", "integer", "bool", "string");
    requireType("the indices", indexed, "int32", "int64");
    requireRank("the input", input, 1);
    if (input.shape[0] > LONGEST_UNIQUE_INPUT) {
      throw new KernletError("LimitExceeded", `expected at most ${LONGEST_UNIQUE_INPUT} elements, got ${input.shape}`);
    }
    const type = movedType(input, input.shape);
    const [values, indices] = trace.host(findUnique, [{ ...input, ...type }], { indexType }, [
      { ...type, shape: [-1] },
      indexed,
    ]);
    return [values, indices] as const;
  },
  { options: ["indexType"] },
);

/** The int64 coordinates of each element that is true or not 0, one to a row, in row-major order. */
export const nonzero = defineOpenOperator("nonzero", ["input"], (trace, [input]) => {
  requireType("the input", input, "float32", "float64", "integer", "bool");
  return trace.host(findNonzero, [input], null, [{ dtype: "int64", shape: [-1, input.shape.length] }])[0];
});
