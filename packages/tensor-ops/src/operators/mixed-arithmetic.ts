import { anyPower, quickPower } from "../formulas/mixed-powers.ts";
import { hasSignBit } from "../formulas/powers.ts";
import { floatRemainders } from "../kernels/remainder.ts";
import { map } from "../layout/map.ts";
import { requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { binary, elementwise, FLOATS, PAIR } from "../operator/families.ts";
import { countOf } from "../sizes/shapes.ts";
import { constantValue, isConstant } from "../trace/operand.ts";

/** The greater of two floats, or NaN if either is. */
export const greatest = binary("greatest", FLOATS, (a, b) => a.ne(a).select(a, a.max(b)));

/** The lesser of two floats, or NaN if either is. */
export const least = binary("least", FLOATS, (a, b) => a.ne(a).select(a, a.min(b)));

/** `a` to the power of `b`, which may have another type. The result has that of `a`, so an integer is rounded toward zero. */
export const power = defineOpenOperator("power", PAIR, (trace, [a, b]) => {
  requireType("the base", a, "float32", "float64", "int32", "int64");
  requireType("the exponent", b, "float32", "float64", "integer");
  const isFixed = isConstant(b) && countOf(b.shape) === 1;
  const quick = isFixed && quickPower(Number(constantValue(b).data[0]), a.dtype.startsWith("float"));
  return map(trace, [a, b], { dtype: a.dtype }, quick || trace.formula("pow", anyPower), { wide: !quick });
});

/** The options of {@link floatRemainder}. */
export interface RemainderOptions {
  /** Rounds the quotient down, so that the result has the sign of `b`. */
  readonly floors?: boolean;
}

/** What is left of `a / b` when that is rounded toward zero, exactly. */
export const floatRemainder = defineOpenOperator(
  "floatRemainder",
  PAIR,
  (trace, inputs, { floors }: RemainderOptions) => {
    const [a, b] = [0, 1].map((i) => elementwise(trace, inputs, ["float32", "float64"], (...pair) => pair[i], {}));
    const rests = floatRemainders(trace, a, b);
    if (!floors) return rests;
    return map(trace, [rests, b], rests, (rest, y) =>
      hasSignBit(rest)
        .eq(hasSignBit(y))
        .select(rest, rest.eq(0).select(rest.neg(), rest.add(y))),
    );
  },
  { options: ["floors"] },
);
