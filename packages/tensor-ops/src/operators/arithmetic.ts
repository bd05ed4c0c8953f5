import type { Value } from "@kernlet/kerngen";
import { complexProduct } from "../formulas/complex-parts.ts";
import { check } from "../kernels/check.ts";
import { isQuantized, requireSameType, requireShape, requireType } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { binary, elementwise, FLOATS, NUMBERS, PAIR, unary } from "../operator/families.ts";
import type { OutputOptions } from "../operator/signature.ts";
import { type ActivationOptions, finish, resultType, toReal, unquantized } from "../quantization/real.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";

/** `a + b`. Integers wrap. */
export const add = binary("add", NUMBERS, (a, b) => a.add(b), { tiesUp: true });

/** The sum of tensors that have one type and shape. */
export const addAll = defineOpenOperator("addAll", ["...inputs"], (trace, [inputs], options: OutputOptions) => {
  const [first] = inputs;
  requireSameType(inputs);
  requireType("each input", first, ...NUMBERS);
  for (const input of inputs) requireShape("each input", input, first.shape);
  const total = inputs
    .map((input) => toReal(trace, input))
    .reduce((sum, input) => elementwise(trace, [sum, input], NUMBERS, (a, b) => a.add(b), {}));
  return finish(trace, unquantized(total), resultType(first, options));
});

/** `a - b`. Integers wrap. */
export const subtract = binary("subtract", NUMBERS, (a, b) => a.sub(b), { tiesUp: true });

/** `a * b`, also of complex numbers. Integers wrap. */
export const multiply = defineOpenOperator(
  "multiply",
  PAIR,
  (trace, inputs, options: ActivationOptions) =>
    inputs[0].dtype === "complex64"
      ? elementwise(trace, inputs, ["complex64"], complexProduct, options)
      : elementwise(trace, inputs, NUMBERS, (a, b) => a.mul(b), options),
  { options: ["activation"] },
);

function checkDivisor(trace: Trace, divisor: Operand): void {
  check(trace, divisor, (x) => x.eq(0), { code: "InvalidArgument", message: "division by zero" });
}

/** `a / b`. Integers round toward zero, and dividing them by 0 is an error. */
export const divide = defineOpenOperator(
  "divide",
  PAIR,
  (trace, [a, b], options: ActivationOptions) => {
    const quotient = elementwise(trace, [a, b], NUMBERS, (x, y) => x.div(y), options);
    if (!b.dtype.startsWith("float") && !isQuantized(b)) checkDivisor(trace, b);
    return quotient;
  },
  { options: ["activation"] },
);

/** Whether a remainder that has the dividend's sign lacks the divisor's. */
function hasOtherSign(remainder: Value, divisor: Value): Value {
  return remainder.lt(0).xor(divisor.lt(0)).and(remainder.ne(0));
}

/** `a / b`, rounded down. Dividing by 0 is an error. */
export const floorDivide = defineOpenOperator("floorDivide", PAIR, (trace, [a, b]) => {
  const isFloat = a.dtype === "float32";
  const formula = (x: Value, y: Value): Value => {
    // In float32, a quotient just under a whole number could round up to it.
    if (isFloat) return x.to("f64").div(y.to("f64")).floor().to("f32");
    const truncated = x.div(y);
    return truncated.sub(hasOtherSign(x.sub(truncated.mul(y)), y).to(x.element));
  };
  const quotient = elementwise(
    trace,
    [a, b].map(unquantized),
    ["float32", "integer"],
    trace.formula("floorDivide", formula),
    {},
    { wide: isFloat },
  );
  checkDivisor(trace, b);
  return quotient;
});

/** The exact remainder of two float32, by long division: in float64, 28 bits of the quotient leave no rounding. */
function floatRemainder(dividend: Value, divisor: Value): Value {
  let rest = dividend.to("f64");
  for (let place = 9; place >= 0; place--) {
    const unit = divisor.to("f64").mul(2 ** (28 * place));
    const digit = rest.div(unit).trunc();
    rest = digit.eq(0).select(rest, rest.sub(digit.mul(unit)));
  }
  return rest.to("f32");
}

/** The remainder of {@link floorDivide}, which has the sign of `b`. An integer `b` of 0 is an error. */
export const floorMod = defineOpenOperator("floorMod", PAIR, (trace, [a, b]) => {
  const isFloat = a.dtype === "float32";
  const formula = (x: Value, y: Value): Value => {
    const rest = isFloat ? trace.formula("floatRemainder", floatRemainder)(x, y) : x.rem(y);
    return hasOtherSign(rest, y).select(rest.add(y), rest);
  };
  const remainder = elementwise(trace, [a, b].map(unquantized), ["float32", "integer"], formula, {}, { wide: isFloat });
  if (!isFloat) checkDivisor(trace, b);
  return remainder;
});

/** `(a - b)^2`. */
export const squaredDifference = binary("squaredDifference", NUMBERS, (a, b) => {
  const difference = a.sub(b);
  return difference.mul(difference);
});

/** The greater of `a` and `b`, or `b` if either is NaN. */
export const maximum = binary("maximum", NUMBERS, (a, b) => a.max(b));

/** The lesser of `a` and `b`, or `b` if either is NaN. */
export const minimum = binary("minimum", NUMBERS, (a, b) => a.min(b));

/** `-x`. Integers wrap. */
export const negate = unary("negate", NUMBERS, (x) => x.neg());

/** `|x|`. Integers wrap. */
export const abs = unary("abs", NUMBERS, (x) => x.abs(), { tiesUp: true });

/** 1 above 0, -1 below it, and else 0, also for NaN. */
export const sign = unary("sign", NUMBERS, (x) => x.gt(0).to(x.element).sub(x.lt(0).to(x.element)));

/** `x` rounded down. */
export const floor = unary("floor", FLOATS, (x) => x.floor());

/** `x` rounded up. */
export const ceil = unary("ceil", FLOATS, (x) => x.ceil());

/** `x` rounded to the nearest whole number, ties to even. */
export const round = unary("round", FLOATS, (x) => x.round());
