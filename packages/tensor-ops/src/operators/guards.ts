import { check } from "../kernels/check.ts";
import { requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";

/** Gives its bools back, and stops the run with `InvalidArgument` and the message if any of them is true. */
export const failIf = defineOpenOperator(
  "failIf",
  ["condition"],
  (trace, [condition], { message }: { readonly message: string }) => {
    requireType("the condition", condition, "bool");
    check(trace, condition, (isTrue) => isTrue, { code: "InvalidArgument", message });
    return condition;
  },
  { options: ["message"] },
);
