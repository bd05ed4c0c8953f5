import { typeInfo } from "@kernlet/tensor-types";
import { map } from "../layout/map.ts";
import { isQuantized, requireSameType, requireType, type TypeClass } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { comparison, elementwise, NUMBERS, PAIR, unary } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { withStringsAsIds } from "../operator/strings.ts";
import { finish, resultType, unquantized } from "../quantization/real.ts";
import { reshaped } from "../trace/operand.ts";
import type { Formula } from "../trace/steps.ts";

const EQUATABLE: readonly TypeClass[] = ["float32", "float64", "integer", "bool", "string"];

/** `a == b`, also of bools and strings. */
export const equal = comparison("equal", EQUATABLE, (a, b) => a.eq(b));

/** `a != b`, also of bools and strings. */
export const notEqual = comparison("notEqual", EQUATABLE, (a, b) => a.ne(b));

/** `a < b`. */
export const less = comparison("less", NUMBERS, (a, b) => a.lt(b));

/** `a <= b`. */
export const lessEqual = comparison("lessEqual", NUMBERS, (a, b) => a.le(b));

/** `a > b`. */
export const greater = comparison("greater", NUMBERS, (a, b) => a.gt(b));

/** `a >= b`. */
export const greaterEqual = comparison("greaterEqual", NUMBERS, (a, b) => a.ge(b));

/** Whether both bools are true. */
export const logicalAnd = comparison("logicalAnd", ["bool"], (a, b) => a.and(b));

/** Whether either bool is true. */
export const logicalOr = comparison("logicalOr", ["bool"], (a, b) => a.or(b));

/** Whether a bool is false. */
export const logicalNot = unary("logicalNot", ["bool"], (x) => x.not());

/** The bits in which two integers differ. */
export const bitwiseXor = defineOpenOperator("bitwiseXor", PAIR, (trace, inputs) =>
  elementwise(trace, inputs.map(unquantized), ["integer"], (a, b) => a.xor(b), {}),
);

/** `a >> b`, keeping the sign. `b` is limited to the range from 0 to one less than the type's bits. */
export const shiftRight = defineOpenOperator("shiftRight", PAIR, (trace, inputs) => {
  const shift: Formula = (a, b) => a.shr(b.max(0).min(typeInfo(inputs[0].dtype).bits - 1));
  return elementwise(trace, inputs.map(unquantized), ["integer"], shift, {});
});

/** The options of {@link select}. */
export interface SelectOptions extends OutputOptions {
  /** A condition with one axis picks along the first axis of the values, instead of the last. */
  readonly byRow?: boolean;
}

/** `a` where the condition is true, and else `b`. All three are broadcast together. */
export const select = defineOpenOperator(
  "select",
  ["condition", "a|number", "b|number"],
  (trace, [condition, a, b], options: SelectOptions) => {
    requireType("the condition", condition, "bool");
    requireSameType([a, b]);
    const picksRows = options.byRow && condition.shape.length === 1;
    const mask = picksRows ? reshaped(condition, [...condition.shape, ...a.shape.slice(1).fill(1)]) : condition;
    return withStringsAsIds(trace, [a, b], (choices) => {
      const type = resultType(choices[0], options);
      const alike = choices.every(isQuantized) ? choices.map((choice) => finish(trace, choice, type)) : choices;
      return map(trace, [mask, ...alike], type, (isFirst, x, y) => isFirst.select(x, y), { overflow: "none" });
    });
  },
  { options: ["byRow"] },
);
