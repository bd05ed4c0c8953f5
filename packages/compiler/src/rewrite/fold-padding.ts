import type { Node, Subgraph } from "@kernlet/graph";
import { sameQuantization } from "@kernlet/tensor-types";

const CONVOLUTIONS: ReadonlySet<string> = new Set(["conv2d", "depthwiseConv2d"]);

/** The edges of a node that pads just the height and width of an image, with zeros. */
function spatialEdges({ values }: Subgraph, { operator, inputs, outputs }: Node): number[][] | undefined {
  const [input, paddings, filler] = inputs.map((value) => (value === undefined ? value : values[value]));
  if (operator !== "pad" || !input || filler || !paddings?.read || !/^int(32|64)$/.test(paddings.dtype))
    return undefined;
  const output = values[outputs[0]];
  if (
    `${paddings.shape}` !== "4,2" ||
    input.dtype !== output.dtype ||
    !sameQuantization(input.quantization, output.quantization)
  )
    return undefined;
  const edges = Array.from(paddings.read().data as ArrayLike<number | bigint>, Number);
  const isSpatial = [0, 1, 6, 7].every((at) => edges[at] === 0) && edges.every((edge) => edge >= 0);
  return isSpatial ? [edges.slice(2, 4), edges.slice(4, 6)] : undefined;
}

/** Lets an unpadded convolution of a zero-padded image read the image itself. The padding goes if nothing else reads it. */
export function foldPadding(subgraph: Subgraph): Subgraph {
  const writers = new Map<number | undefined, Node>(subgraph.nodes.map((node) => [node.outputs[0] ?? -1, node]));
  const nodes = subgraph.nodes.map((node) => {
    const pad = CONVOLUTIONS.has(node.operator) && node.attributes.padding === "valid" && writers.get(node.inputs[0]);
    const padding = pad && spatialEdges(subgraph, pad);
    if (!padding) return node;
    const label = `${pad.label} + ${node.label}`;
    return { ...node, label, inputs: node.inputs.with(0, pad.inputs[0]), attributes: { ...node.attributes, padding } };
  });
  return { ...subgraph, nodes };
}
