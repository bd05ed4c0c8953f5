import { readNumerals, writeNumerals } from "../host/numerals.ts";
import { requireType } from "../operator/checks.ts";
import { defineOperator } from "../operator/define.ts";
import type { OutputOptions } from "../operator/signature.ts";

/** Numbers as text. A float gets up to 8 digits, or is `NaN`, `INF` or `-INF`. */
export const formatNumbers = defineOperator("formatNumbers", ["input"], (trace, [input]) => {
  requireType("the input", input, "float32", "float64", "int64", "uint64");
  return trace.host(writeNumerals, [input], null, [{ dtype: "string", shape: input.shape }])[0];
});

/** Decimal text as float64, or as int64 by `output`, which drops any fraction. Text that is no number is an error. */
export const parseNumbers = defineOperator(
  "parseNumbers",
  ["input"],
  (trace, [input], { output: { dtype } = { dtype: "float64" } }: OutputOptions) => {
    requireType("the input", input, "string");
    requireType("the output", { dtype }, "float64", "int64");
    return trace.host(readNumerals, [input], dtype as "float64" | "int64", [{ dtype, shape: input.shape }])[0];
  },
);
