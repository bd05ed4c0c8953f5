import type { Value } from "@kernlet/kerngen";
import type { Formula } from "../../trace/steps.ts";
import { floatRemainder, floorDivide } from "./division.ts";
import { power } from "./power.ts";
import { sineAndCosine } from "./waves.ts";

/** The length of (x, y), without the squares that could overflow. */
function hypotenuse(x: Value, y: Value): Value {
  const isSteep = y.abs().gt(x.abs());
  const [short, long] = [isSteep.select(x, y).abs(), isSteep.select(y, x).abs()];
  const slope = short.eq(long).select(1, short.div(long));
  return slope.mulAdd(slope, 1).sqrt().mul(long);
}

const FORMULAS: Readonly<Record<string, Formula | undefined>> = {
  sin: (x) => sineAndCosine(x).sine,
  cos: (x) => sineAndCosine(x).cosine,
  tan: (x) => {
    const { sine, cosine } = sineAndCosine(x);
    return sine.div(cosine);
  },
  pow: (x, y) => power(x, y.to("f32")),
  floorDivide,
  floatRemainder,
  complexAbs: hypotenuse,
};

/** The `formula` of a back end that lacks float64. Values other than float32 keep the usual one. */
export function formulaWithoutFloat64(name: string, usual: Formula): Formula | undefined {
  const own = FORMULAS[name];
  return own && ((...values) => (values[0].element === "f32" ? own : usual)(...values));
}
