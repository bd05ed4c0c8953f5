import { type Graph, GraphBuilder, type Node, type Subgraph } from "@kernlet/graph";

/** Operators that convert float16, keep it as state, or hand it to code that expects the file's types. */
const TAKES_HALVES =
  /^(cast|dequantize|bitcast|shapeOf|reserveList|call|if|while|readVariable|assignVariable|custom:.*)$/;
/** Operators that pick from their first input, which may be weights or a list that is too large to widen. */
const PICKS = /^(identity|reshape|transpose|gather|embeddingLookup|setItem|updateSlice)$/;

function widenSubgraph(subgraph: Subgraph): Subgraph {
  const { values, nodes } = subgraph;
  const isHalf = (value: number | undefined): value is number => values[value ?? -1]?.dtype === "float16";
  const touchesHalves = ({ operator, inputs, outputs }: Node): boolean =>
    (inputs.some(isHalf) || outputs.some(isHalf)) && !TAKES_HALVES.test(operator);
  if (!nodes.some(touchesHalves)) return subgraph;

  const builder = new GraphBuilder(values);
  /** The float32 form of each float16 value that has one so far. */
  const widened = new Map<number | undefined, number>();
  const addWide = (half: number): number => {
    const wide = builder.value({ name: values[half].name, dtype: "float32", shape: values[half].shape });
    widened.set(half, wide);
    return wide;
  };
  for (const node of nodes) {
    const { operator, label, inputs, outputs, attributes } = node;
    if (!touchesHalves(node) || (PICKS.test(operator) && !widened.has(inputs[0]))) {
      builder.nodes.push(node);
      continue;
    }
    builder.label = label;
    const read = inputs.map((value) =>
      isHalf(value) ? (widened.get(value) ?? builder.op("dequantize", [value], {}, addWide(value))) : value,
    );
    const written = outputs.map((value) => (isHalf(value) ? addWide(value) : value));
    builder.node(operator, read, written, attributes);
    // The compiler drops those that nothing reads.
    for (const value of outputs.filter(isHalf)) builder.op("cast", [widened.get(value)], {}, value);
  }
  return { ...subgraph, values: builder.values, nodes: builder.nodes };
}

/**
 * Has operators on float16 tensors compute in float32, with no rounding from one to the next. The inputs, outputs and
 * state of each subgraph keep their types. Values keep their indices.
 */
export function widenHalves(graph: Graph): Graph {
  return { ...graph, subgraphs: graph.subgraphs.map(widenSubgraph) };
}
