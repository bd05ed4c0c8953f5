import { constant } from "@kernlet/kerngen";
import { exp as exponential, log as logarithm } from "../formulas/elementary.ts";
import { floatPower, integerPower } from "../formulas/powers.ts";
import { angleOf, sine } from "../formulas/trigonometry.ts";
import { check } from "../kernels/check.ts";
import { isQuantized } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { binary, elementwise, FLOATS, NUMBERS, PAIR, REALS, unary } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { countOf } from "../sizes/shapes.ts";
import { constantValue, isConstant, type Operand } from "../trace/operand.ts";
import type { Formula } from "../trace/steps.ts";

/** `x * x`. Integers wrap. */
export const square = unary("square", NUMBERS, (x) => x.mul(x));

/** The square root. */
export const sqrt = unary("sqrt", FLOATS, (x) => x.sqrt());

/** `1 / sqrt(x)`. */
export const rsqrt = unary("rsqrt", FLOATS, (x) => constant(x.element, 1).div(x.sqrt()));

/** `e^x`. */
export const exp = unary("exp", FLOATS, exponential);

/** The natural logarithm. */
export const log = unary("log", FLOATS, logarithm);

/** `a` to the power of `b`. Integers wrap, and a negative integer `b` is an error. */
export const pow = defineOpenOperator("pow", PAIR, (trace, [a, b], options: OutputOptions) => {
  const apply = (formula: Formula, wide = false): Operand =>
    elementwise(trace, [a, b], [...REALS, "int32"], formula, options, { wide });
  const fixed = isConstant(b) && !isQuantized(b) && countOf(b.shape) === 1 && constantValue(b).data[0];
  if (fixed === 2) return apply((x) => x.mul(x));
  if (fixed === 3) return apply((x) => x.mul(x).mul(x));
  if (b.dtype !== "int32") return apply(trace.formula("pow", floatPower), true);
  check(trace, b, (x) => x.lt(0), { code: "InvalidArgument", message: "an integer power must be 0 or more, got {}" });
  return apply(integerPower);
});

/** The sine of an angle in radians. */
export const sin = unary("sin", FLOATS, (x) => x.eq(0).select(x, sine(x, 0)), { wide: true });

/** The cosine of an angle in radians. */
export const cos = unary("cos", FLOATS, (x) => sine(x, 0.25), { wide: true });

/** The angle, from -π to π, of the point whose y is `a` and whose x is `b`. */
export const atan2 = binary("atan2", FLOATS, angleOf);
