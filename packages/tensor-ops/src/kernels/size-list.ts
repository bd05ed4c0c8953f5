import type { Sizes } from "../sizes/shapes.ts";
import type { Operand } from "../trace/operand.ts";
import type { Trace } from "../trace/trace.ts";
import { sizesAsOperand } from "./sizes.ts";

/** Sizes that may be open, as the `:sizes` input of another operator. */
export function sizeList(trace: Trace, sizes: Sizes): Operand {
  return sizesAsOperand(trace, "int64", [sizes.length], sizes);
}
