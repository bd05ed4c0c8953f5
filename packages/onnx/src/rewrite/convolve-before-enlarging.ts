import type { Draft, Node, Rule } from "@kernlet/graph";

/** Whether a `resize` makes the spatial axes of a float image larger, with weights that add up to 1. */
function enlarges(draft: Draft, { inputs, attributes }: Node): boolean {
  const [image, , scales] = inputs.map((value) => draft.values[value ?? -1]);
  if (image.dtype !== "float32" || scales?.dtype !== "float32" || !scales.read || !(scales.shape[0] <= 5)) return false;
  const [batches, channels, ...spatial] = scales.read().data as Float32Array;
  const isPlain = !attributes.axes && attributes.placement !== "crop" && !attributes.excludeOutside;
  return isPlain && batches === 1 && channels === 1 && spatial.reduce((a, b) => a * b, 1) > 1;
}

function isPointwise(
  draft: Draft,
  { inputs, attributes: { channelsFirst, strides = 1, padding, activation } }: Node,
): boolean {
  const filter = draft.values[inputs[1] ?? -1];
  const isUnpadded = typeof padding === "string" || /^[0,]*$/.test(`${padding}`);
  if (!channelsFirst || activation || !isUnpadded || !filter?.read || filter.dtype !== "float32") return false;
  return [...filter.shape.slice(2), strides].flat().every((size) => size === 1);
}

/** Moves a pointwise convolution of an enlarged image to before the enlarging, where it has fewer pixels to work on. */
export const convolveBeforeEnlarging: Rule = {
  operators: ["convolution"],
  apply(draft, node) {
    const resize = draft.soleWriter(node.inputs[0], "resize");
    if (!resize || !isPointwise(draft, node) || !enlarges(draft, resize)) return false;
    const type = { dtype: "float32", shape: [-1] } as const;
    const small = draft.op("convolution", node.inputs.with(0, resize.inputs[0]), node.attributes, type);
    draft.label = resize.label;
    draft.node("resize", resize.inputs.with(0, small), node.outputs, resize.attributes);
    return true;
  },
};
