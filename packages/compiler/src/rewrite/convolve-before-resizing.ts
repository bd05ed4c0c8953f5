import type { Node, Subgraph, Value } from "@kernlet/graph";
import { type Shape, tensor } from "@kernlet/tensor-types";
import { Enlargements } from "./enlargements.ts";

/** A subgraph that is being rewritten. */
interface Draft {
  readonly found: Enlargements;
  readonly values: Value[];
}

function newFloats({ values }: Draft): number {
  return values.push({ name: "", dtype: "float32", shape: [] }) - 1;
}

function newInts({ values }: Draft, numbers: readonly number[]): number {
  const data = tensor("int32", [numbers.length], numbers);
  return values.push({ name: "", dtype: data.dtype, shape: data.shape, read: () => data }) - 1;
}

/** A pointwise convolution, moved to before the enlarging of its input if there is any. */
function moved(draft: Draft, node: Node): Node[] {
  const resize = draft.found.enlarger(node.inputs[0]);
  if (!resize) return [node];
  const { activation, ...attributes } = node.attributes;
  const [small, large] = [newFloats(draft), activation ? newFloats(draft) : node.outputs[0]];
  return [
    { ...node, attributes, inputs: node.inputs.with(0, resize.inputs[0]), outputs: [small] },
    { ...resize, inputs: resize.inputs.with(0, small), outputs: [large] },
    ...(activation ? [{ ...node, operator: String(activation), attributes: {}, inputs: [large] }] : []),
  ];
}

/** A pointwise convolution of two joined images, as in a decoder, as the sum of two that can each be moved. */
function split(draft: Draft, node: Node, filter: Shape, { inputs: parts, attributes: joining }: Node): Node[] {
  const channels = parts.map((part) => draft.values[part ?? -1]?.shape[3]);
  const isPlain = parts.length === 2 && !joining.activation && (joining.axis === 3 || joining.axis === -1);
  // Enlarging the result instead must not cost much more.
  const pays = parts.some((part, i) => draft.found.enlarger(part) && filter[0] <= 2 * channels[i]);
  if (!isPlain || !pays || !channels.every((count) => count > 0) || channels[0] + channels[1] !== filter[3])
    return [node];

  const { activation, ...attributes } = node.attributes;
  const [, weights, bias] = node.inputs;
  const sums = parts.map(() => newFloats(draft));
  const halves = parts.flatMap((part, i): Node[] => {
    const own = newFloats(draft);
    const bounds = [[0, 0, 0, i * channels[0]], filter.with(3, channels[i])].map((numbers) => newInts(draft, numbers));
    return [
      { operator: "slice", label: node.label, attributes: {}, inputs: [weights, ...bounds], outputs: [own] },
      ...moved(draft, { ...node, attributes, inputs: [part, own, i === 0 ? bias : undefined], outputs: [sums[i]] }),
    ];
  });
  return [...halves, { ...node, operator: "add", attributes: { activation }, inputs: sums }];
}

/**
 * Moves a pointwise convolution of an enlarged image to before the enlarging, where it has fewer pixels to work on.
 * The result is the same, as interpolation is linear and its weights add up to 1.
 */
export function convolveBeforeResizing(subgraph: Subgraph): Subgraph {
  if (!subgraph.nodes.some(({ operator }) => operator === "resizeBilinear")) return subgraph;
  const draft: Draft = { found: new Enlargements(subgraph), values: [...subgraph.values] };
  const nodes = subgraph.nodes.flatMap((node) => {
    const filter = draft.found.pointwiseFilter(node);
    if (!filter) return [node];
    const join = draft.found.soleSource(node.inputs[0], "concat");
    return join ? split(draft, node, filter, join) : moved(draft, node);
  });
  return { ...subgraph, values: draft.values, nodes };
}
