import { constant } from "@kernlet/kerngen";
import { binary, NUMBERS, REALS, unary } from "../operator/families.ts";

/** `a + b`. Integers wrap. */
export const add = binary("add", NUMBERS, (a, b) => a.add(b));

/** `a - b`. Integers wrap. */
export const subtract = binary("subtract", NUMBERS, (a, b) => a.sub(b));

/** `a * b`. Integers wrap. */
export const multiply = binary("multiply", NUMBERS, (a, b) => a.mul(b));

/** `a / b`. */
export const divide = binary("divide", REALS, (a, b) => a.div(b));

/** `(a - b)^2`. */
export const squaredDifference = binary("squaredDifference", NUMBERS, (a, b) => {
  const difference = a.sub(b);
  return difference.mul(difference);
});

/** `1 / sqrt(x)`. */
export const rsqrt = unary("rsqrt", REALS, (x) => constant("f32", 1).div(x.sqrt()));
