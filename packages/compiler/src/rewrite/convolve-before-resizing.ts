import type { Draft, Node, Output, Rule } from "@kernlet/graph";
import { elementCount, type Shape } from "@kernlet/tensor-types";

/** The activations that exist as operators of the same name. */
const ACTIVATIONS: readonly unknown[] = ["relu", "relu6", "tanh"];
const FLOATS = { dtype: "float32", shape: [] } as const;

/** Only a constant's declared shape can be relied on, so this looks through conversions. */
function constantShapeOf(draft: Draft, value = -1): Shape | undefined {
  let source = draft.values[value]?.dtype === "float32" ? value : -1;
  for (let step = 0; step < 2; step++) {
    source = (draft.writer(source, "dequantize") ?? draft.writer(source, "identity"))?.inputs[0] ?? source;
  }
  return draft.values[source]?.read && draft.values[source].shape;
}

/** The shape of a convolution's constant float filter, if it is pointwise. */
function pointwiseFilter(
  draft: Draft,
  { inputs, attributes: { strides, padding, activation } }: Node,
): Shape | undefined {
  if (`${strides}` !== "1,1" || typeof padding !== "string") return undefined;
  const filter = constantShapeOf(draft, inputs[1]);
  const fits = filter?.length === 4 && `${filter.slice(1, 3)}` === "1,1";
  return fits && (activation === undefined || ACTIVATIONS.includes(activation)) ? filter : undefined;
}

/** The node that makes a value by enlarging a float image, if the value has one reader. */
function enlarger(draft: Draft, value: number | undefined): Node | undefined {
  const node = draft.soleWriter(value, "resizeBilinear");
  const [from, to] = [node?.inputs[0], value].map((index) => draft.values[index ?? -1]);
  const grows =
    from?.dtype === "float32" && elementCount(to.shape.map(Math.abs)) > elementCount(from.shape.map(Math.abs));
  return grows ? node : undefined;
}

/** Adds a pointwise convolution with no activation, before the enlarging of its input if there is any. */
function convolve(draft: Draft, { label, attributes }: Node, inputs: Node["inputs"], output: Output): number {
  const { activation: _, ...linear } = attributes;
  const resize = enlarger(draft, inputs[0]);
  if (!resize) return draft.op("conv2d", inputs, linear, output);
  const small = draft.op("conv2d", inputs.with(0, resize.inputs[0]), linear, FLOATS);
  draft.label = resize.label;
  const large = draft.op(resize.operator, resize.inputs.with(0, small), resize.attributes, output);
  draft.label = label;
  return large;
}

function move(draft: Draft, node: Node): boolean {
  if (!enlarger(draft, node.inputs[0])) return false;
  const { activation } = node.attributes;
  const large = convolve(draft, node, node.inputs, activation ? FLOATS : node.outputs[0]);
  if (activation) draft.node(String(activation), [large], node.outputs);
  return true;
}

/** A pointwise convolution of two joined images, as in a decoder, is the sum of two that can each be moved. */
function split(draft: Draft, node: Node, filter: Shape): boolean {
  const join = draft.soleWriter(node.inputs[0], "concat");
  if (join?.inputs.length !== 2) return false;
  const { inputs: parts, attributes: joining } = join;
  const channels = parts.map((part) => draft.values[part ?? -1]?.shape[3]);
  const isPlain = !joining.activation && (joining.axis === 3 || joining.axis === -1);
  // Enlarging the result instead must not cost much more.
  const pays = parts.some((part, i) => enlarger(draft, part) && filter[0] <= 2 * channels[i]);
  if (!isPlain || !pays || !channels.every((count) => count > 0) || channels[0] + channels[1] !== filter[3]) {
    return false;
  }
  const [, weights, bias] = node.inputs;
  const sums = parts.map((part, i) => {
    const bounds = [draft.ints([0, 0, 0, i * channels[0]]), draft.ints(filter.with(3, channels[i]))];
    const own = draft.op("slice", [weights, ...bounds], {}, FLOATS);
    return convolve(draft, node, [part, own, i === 0 ? bias : undefined], FLOATS);
  });
  draft.node("add", sums, node.outputs, { activation: node.attributes.activation });
  return true;
}

/**
 * Moves a pointwise convolution of an enlarged image to before the enlarging, where it has fewer pixels to work on.
 * The result is the same, as interpolation is linear and its weights add up to 1.
 */
export const convolveBeforeResizing: Rule = {
  operators: ["conv2d"],
  apply(draft, node) {
    const filter = node.outputs.length === 1 && pointwiseFilter(draft, node);
    return filter ? move(draft, node) || split(draft, node, filter) : false;
  },
};
