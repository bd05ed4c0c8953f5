import { polynomial, type Value } from "@kernlet/kerngen";
import { clamp } from "../quantization/real.ts";
import { exp } from "./elementary.ts";

// A minimax fit of erf(x) / x, in powers of x². It passes 1 before the limit, so that large inputs give exactly 1.
const NUMERATOR = [1.1283791, 0.18966936, 0.05266838, 0.0037384457, 0.00028506282, 2.0664315e-6];
const DENOMINATOR = [1, 0.5014229, 0.11381997, 0.014914476, 0.0011573974, 3.8269623e-5];
const LIMIT = 4.2;

/** From here on, the function is 1 in float64. */
const WIDE_LIMIT = 6;

/** A series whose terms are all positive, so that nothing cancels. */
function wideErf(x: Value): Value {
  const terms = [2 / Math.sqrt(Math.PI)];
  for (let n = 1; n < 100; n++) terms.push(terms[n - 1] / (n + 0.5));
  const square = x.mul(x);
  return x
    .abs()
    .ge(WIDE_LIMIT)
    .select(x, polynomial(square, terms).mul(x).mul(exp(square.neg())));
}

/** The error function. For float32, it is within 4e-7 of its own size. */
export function erf(x: Value): Value {
  if (x.element === "f64") return clamp(wideErf(x), -1, 1);
  const limited = clamp(x, -LIMIT, LIMIT);
  const square = limited.mul(limited);
  return clamp(polynomial(square, NUMERATOR).mul(limited).div(polynomial(square, DENOMINATOR)), -1, 1);
}
