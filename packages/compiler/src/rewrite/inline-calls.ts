import { type Graph, graphLimits, type Node, type Rule, rewriteGraph, type Subgraph } from "@kernlet/graph";
import { KernletError } from "@kernlet/tensor-types";

/** The nodes and operands that inlining may add to all subgraphs together. `checkGraph` only bounds each one's nodes. */
const MOST_COPIED = 4 * graphLimits.nodes;

function calleeOf({ subgraphs }: Graph, call: Node): Subgraph {
  return subgraphs[call.subgraphs?.[0] as number];
}

function checkGrowth(graph: Graph): void {
  const sizes = new Map<Subgraph, number>();
  const copiedBy = (node: Node): number => (node.operator === "call" ? sizeOf(calleeOf(graph, node)) : 0);
  const sizeOf = (subgraph: Subgraph): number => {
    const size =
      sizes.get(subgraph) ??
      subgraph.nodes.reduce((sum, node) => sum + 1 + node.inputs.length + node.outputs.length + copiedBy(node), 0);
    sizes.set(subgraph, size);
    return size;
  };
  const copied = graph.subgraphs.flatMap(({ nodes }) => nodes).reduce((sum, node) => sum + copiedBy(node), 0);
  if (copied > MOST_COPIED) {
    throw new KernletError("LimitExceeded", `the calls unfold to more than ${MOST_COPIED} nodes and operands`);
  }
}

/** Replaces each call by the callee's nodes, so that they fuse with their neighbours. */
export function inlineCalls(graph: Graph): Graph {
  checkGrowth(graph);
  const inline: Rule = {
    operators: ["call"],
    apply(draft, call) {
      const results = draft.inline(calleeOf(graph, call), call.inputs as number[]);
      for (const [i, result] of results.entries()) draft.op("identity", [result], {}, call.outputs[i]);
      return true;
    },
  };
  return rewriteGraph(graph, [inline]);
}
