// GPU compilers reorder float arithmetic and assume that there is no NaN. They respect arithmetic on the bits.
import type { Value } from "../ir/value.ts";
import { reapply } from "./copier.ts";

/** From here up, a constant in a sum whose bits are then read is taken to be there to round it. */
const LEAST_ROUNDER = 2 ** 10;
const INFINITY_BITS = 0x7f800000;
const MAGNITUDE_MASK = 0x7fffffff;

/** The same float, which no compiler can tell: it changes only the payload of one NaN. */
function opaque(x: Value): Value {
  if (x.literal !== undefined) return x;
  return x
    .bitcast("i32")
    .min(MAGNITUDE_MASK - 1)
    .bitcast("f32");
}

function termsOf({ op, element, args }: Value): readonly Value[] {
  if (element !== "f32") return [];
  return op === "add" ? args : op === "mulAdd" ? args.slice(2) : [];
}

/** The sum whose very rounding `user` is after, if any: that of `(x + c) - c`, or of the bits of `x + ROUNDER`. */
export function roundedSumIn({ op, args }: Value): Value | undefined {
  if (op !== "sub" && op !== "bitcast") return undefined;
  const [sum, taken] = args;
  const matters = (term: Value): boolean =>
    taken
      ? term === taken || (term.literal !== undefined && term.literal === taken.literal)
      : Number(term.literal) >= LEAST_ROUNDER;
  return termsOf(sum).some(matters) ? sum : undefined;
}

/** Such a sum of other operands, kept apart from the arithmetic before and after it. */
export function isolatedSum(sum: Value, args: readonly Value[]): Value {
  return opaque(reapply(sum, args.map(opaque)));
}

export function isNanTest({ op, args }: Value): boolean {
  return (op === "eq" || op === "ne") && args[0] === args[1] && args[0].element === "f32";
}

/** `x.eq(x)` or `x.ne(x)`, as `test` is, by the bits of `x`. */
export function nanTestByBits(test: Value, x: Value): Value {
  const magnitude = x.bitcast("i32").and(MAGNITUDE_MASK);
  return test.op === "eq" ? magnitude.le(INFINITY_BITS) : magnitude.gt(INFINITY_BITS);
}
