import { normalizeAxis } from "@kernlet/tensor-types";
import { invalidShape, requireRank } from "../operator/checks.ts";
import { defineOpenOperator } from "../operator/define.ts";
import { elementwise, FLOATS } from "../operator/families.ts";
import { equal } from "../sizes/arithmetic.ts";
import { countOf, showShape } from "../sizes/shapes.ts";
import { reshaped } from "../trace/operand.ts";

/** `input * scale + offset` for `[batches, channels, ...spatial]`, with a scale and an offset for each channel. */
export const scaleChannels = defineOpenOperator(
  "scaleChannels",
  ["input", "scale", "offset"],
  (trace, [input, ...terms]) => {
    requireRank("the input", input, 1, Infinity);
    const [, channels = 1, ...spatial] = input.shape;
    if (!terms.every(({ shape }) => equal(countOf(shape), channels))) {
      throw invalidShape(`the scale and the offset need a value for each channel of ${showShape(input.shape)}`);
    }
    const columns = terms.map((term) => reshaped(term, [channels, ...spatial.map(() => 1)]));
    return elementwise(trace, [input, ...columns], FLOATS, (x, scale, offset) => x.mulAdd(scale, offset), {});
  },
);

/** Adds axes of size 1 after a tensor's own, so that it broadcasts to `other` from `axis` on, and not from the end. */
export const alignAt = defineOpenOperator(
  "alignAt",
  ["input", "other"],
  (_, [input, other], { axis }: { readonly axis: number }) => {
    const later = other.shape.slice(normalizeAxis(axis, other.shape.length) + input.shape.length);
    return reshaped(input, [...input.shape, ...later.map(() => 1)]);
  },
  { options: ["axis"] },
);
