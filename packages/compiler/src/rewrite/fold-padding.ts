import type { Draft, Node, Rule } from "@kernlet/graph";
import { sameQuantization } from "@kernlet/tensor-types";

/** The edges of a `pad` that pads just the height and width of an image, with zeros. */
function spatialEdges(draft: Draft, { inputs, outputs }: Node): number[][] | undefined {
  const [input, paddings, filler] = inputs.map((value) => draft.values[value ?? -1]);
  const output = draft.values[outputs[0]];
  const edges = draft.intsOf(inputs[1]);
  if (!input || filler || !edges || `${paddings.shape}` !== "4,2") return undefined;
  if (input.dtype !== output.dtype || !sameQuantization(input.quantization, output.quantization)) return undefined;
  const isSpatial = [0, 1, 6, 7].every((at) => edges[at] === 0) && edges.every((edge) => edge >= 0);
  return isSpatial ? [edges.slice(2, 4), edges.slice(4, 6)] : undefined;
}

/** Lets an unpadded convolution of a zero-padded image read the image itself. */
export const foldPadding: Rule = {
  operators: ["conv2d", "depthwiseConv2d"],
  apply(draft, { operator, label, inputs, outputs, attributes }) {
    const pad = attributes.padding === "valid" && draft.writer(inputs[0], "pad");
    const padding = pad && spatialEdges(draft, pad);
    if (!padding) return false;
    draft.label = `${pad.label} + ${label}`;
    draft.node(operator, inputs.with(0, pad.inputs[0]), outputs, { ...attributes, padding });
    return true;
  },
};
