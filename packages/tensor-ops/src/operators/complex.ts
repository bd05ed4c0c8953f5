import type { Value } from "@kernlet/kerngen";
import { partsOf } from "../formulas/complex-parts.ts";
import { map } from "../layout/map.ts";
import { requireType } from "../operator/checks.ts";
import { defineOperator, type Operator } from "../operator/define.ts";

/** @__NO_SIDE_EFFECTS__ */
function fromParts(name: string, formula: (real: Value, imaginary: Value) => Value): Operator<["input"]> {
  return defineOperator(name, ["input"], (trace, [input]) => {
    requireType("the input", input, "complex64");
    return map(trace, [input], { dtype: "float32" }, (z) => trace.formula(name, formula)(...partsOf(z)));
  });
}

/** The real part of each complex number. */
export const realPart = fromParts("realPart", (real) => real);

/** The imaginary part of each complex number. */
export const imaginaryPart = fromParts("imaginaryPart", (_, imaginary) => imaginary);

/** The magnitude of each complex number. */
export const complexAbs = fromParts("complexAbs", (real, imaginary) => {
  // The squares could overflow in float32.
  const [x, y] = [real.to("f64"), imaginary.to("f64")];
  return x.mulAdd(x, y.mul(y)).sqrt().to("f32");
});
