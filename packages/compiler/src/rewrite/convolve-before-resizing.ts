import type { Node, Subgraph, Value } from "@kernlet/graph";
import { elementCount, type Shape } from "@kernlet/tensor-types";

/** The activations that exist as operators of the same name. */
const ACTIVATIONS: readonly unknown[] = ["relu", "relu6", "tanh"];

function isPointwise(filter: Shape | undefined, { operator, attributes }: Node): boolean {
  const { strides, padding, activation } = attributes;
  return (
    operator === "conv2d" &&
    `${filter?.slice(1, 3)}` === "1,1" &&
    `${strides}` === "1,1" &&
    typeof padding === "string" &&
    (activation === undefined || ACTIVATIONS.includes(activation))
  );
}

/**
 * Moves a pointwise convolution of an enlarged image to before the enlarging, where it has fewer pixels to work on.
 * The result is the same, as interpolation is linear and its weights add up to 1.
 */
export function convolveBeforeResizing(subgraph: Subgraph): Subgraph {
  const reads = new Map<number | undefined, number>();
  for (const value of [...subgraph.nodes.flatMap(({ inputs }) => inputs), ...subgraph.outputs])
    reads.set(value, (reads.get(value) ?? 0) + 1);
  const values: Value[] = [...subgraph.values];
  const enlarges = ({ operator, inputs: [from = -1], outputs: [to] }: Node): boolean =>
    operator === "resizeBilinear" &&
    values[from]?.dtype === "float32" &&
    reads.get(to) === 1 &&
    elementCount(values[to].shape.map(Math.abs)) > elementCount(values[from].shape.map(Math.abs));
  const resizes = new Map<number | undefined, Node>(
    subgraph.nodes.filter(enlarges).map((node) => [node.outputs[0], node]),
  );
  const writers = new Map<number | undefined, Node>(subgraph.nodes.map((node) => [node.outputs[0], node]));
  /** The shape of float weights. Only a constant's declared shape can be relied on, so it looks through conversions. */
  const constantShapeOf = (value = -1): Shape | undefined => {
    let source = values[value]?.dtype === "float32" ? value : -1;
    for (let step = 0; step < 2 && /^(dequantize|identity)$/.test(writers.get(source)?.operator ?? ""); step++) {
      source = writers.get(source)?.inputs[0] ?? -1;
    }
    return values[source]?.read && values[source].shape;
  };

  const nodes = subgraph.nodes.flatMap((node): Node[] => {
    const resize = resizes.get(node.inputs[0]);
    if (!resize || !isPointwise(constantShapeOf(node.inputs[1]), node)) return [node];
    const { activation, ...attributes } = node.attributes;
    const newValue = (): number => values.push(values[node.outputs[0]]) - 1;
    const [small, large] = [newValue(), activation ? newValue() : node.outputs[0]];
    return [
      { ...node, attributes, inputs: node.inputs.with(0, resize.inputs[0]), outputs: [small] },
      { ...resize, inputs: resize.inputs.with(0, small), outputs: [large] },
      ...(activation ? [{ ...node, operator: String(activation), attributes: {}, inputs: [large] }] : []),
    ];
  });
  return { ...subgraph, values, nodes };
}
