import type { Rule } from "@kernlet/graph";
import { numbersOf } from "./quantized.ts";

/** Lets a convolution pad the image itself, where that has been padded with zero or with its zero point. */
export const foldMargins: Rule = {
  operators: ["convolution", "integerConvolution"],
  apply(draft, { operator, label, inputs, outputs, attributes }) {
    const [image, , zeroPoint, , centred] = operator === "convolution" ? inputs.slice(0, 1) : inputs;
    const pad = draft.writer(draft.writer(image, "identity")?.inputs[0] ?? image, "padAxes");
    if (pad?.attributes.mode !== "constant" || centred !== undefined) return false;
    const [input, , filler, axes] = pad.inputs;
    const [one, other] = [filler, zeroPoint].map((value) =>
      value === undefined ? [0] : numbersOf(draft.values[value]),
    );
    const amounts = draft.intsOf(pad.inputs[1]) ?? [];
    const rank = amounts.length / 2;
    const isSpatial = amounts.every((amount, i) => (i % rank < 2 ? amount === 0 : amount >= 0));
    const isZero = one?.length === 1 && other?.length === 1 && one[0] === other[0];
    const isUnpadded = attributes.padding === "valid" || /^[0,]+$/.test(`${attributes.padding}`);
    if (!isZero || !isUnpadded || axes !== undefined || !Number.isInteger(rank) || rank < 3 || !isSpatial) return false;
    const padding = amounts.slice(2, rank).map((before, axis) => [before, amounts[rank + 2 + axis]]);
    draft.label = `${pad.label} + ${label}`;
    draft.node(operator, inputs.with(0, input), outputs, { ...attributes, padding });
    return true;
  },
};
