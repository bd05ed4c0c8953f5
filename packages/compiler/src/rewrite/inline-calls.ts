import type { Graph, Node, Subgraph, Value } from "@kernlet/graph";

function inlined(graph: Graph, subgraph: Subgraph): Subgraph {
  if (!subgraph.nodes.some(({ operator }) => operator === "call")) return subgraph;
  const values: Value[] = [...subgraph.values];
  const nodes: Node[] = [];

  /** @param indexOf Where each value of the subgraph that holds `own` lies in the merged one. */
  function append(own: readonly Node[], indexOf: (value: number) => number): void {
    for (const node of own) {
      const inputs = node.inputs.map((value) => (value === undefined ? value : indexOf(value)));
      const outputs = node.outputs.map(indexOf);
      if (node.operator !== "call") {
        nodes.push({ ...node, inputs, outputs });
        continue;
      }
      const callee = graph.subgraphs[node.subgraphs?.[0] as number];
      const indices = new Map(callee.inputs.map((value, i) => [value, inputs[i]]));
      const calleeIndexOf = (value: number): number => {
        const index = indices.get(value) ?? values.push(callee.values[value]) - 1;
        indices.set(value, index);
        return index;
      };
      append(callee.nodes, calleeIndexOf);
      callee.outputs.forEach((value, i) => {
        nodes.push({
          operator: "identity",
          label: node.label,
          attributes: {},
          inputs: [calleeIndexOf(value)],
          outputs: [outputs[i]],
        });
      });
    }
  }

  append(subgraph.nodes, (value) => value);
  return { ...subgraph, values, nodes };
}

/** Replaces each call by the callee's nodes, so that they fuse with their neighbours. */
export function inlineCalls(graph: Graph): Graph {
  return { ...graph, subgraphs: graph.subgraphs.map((subgraph) => inlined(graph, subgraph)) };
}
