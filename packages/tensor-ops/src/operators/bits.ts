import { typeInfo } from "@kernlet/tensor-types";
import { defineOpenOperator } from "../operator/define.ts";
import { binary, elementwise, PAIR, unary } from "../operator/families.ts";
import type { Formula } from "../trace/steps.ts";

/** The bits that are set in both integers. */
export const bitwiseAnd = binary("bitwiseAnd", ["integer"], (a, b) => a.and(b));

/** The bits that are set in either integer. */
export const bitwiseOr = binary("bitwiseOr", ["integer"], (a, b) => a.or(b));

/** An integer with every bit flipped. */
export const bitwiseNot = unary("bitwiseNot", ["integer"], (x) => x.not());

/** The options of {@link shiftBits}. */
export interface ShiftOptions {
  /** Shifts toward the high bits, and not toward the low ones. */
  readonly left?: boolean;
}

/** `a >> b`, keeping the sign, or `a << b`. A `b` that is negative, or the type's bits or more, shifts every bit out. */
export const shiftBits = defineOpenOperator(
  "shiftBits",
  PAIR,
  (trace, inputs, { left }: ShiftOptions) => {
    const shift: Formula = (a, b) => {
      const last = typeInfo(inputs[0].dtype).bits - 1;
      const fits = b.ge(0).and(b.le(last));
      return left ? fits.select(a.shl(b), 0) : fits.select(a.shr(b), a.shr(last).shr(1));
    };
    return elementwise(trace, inputs, ["integer"], shift, {});
  },
  { options: ["left"] },
);
