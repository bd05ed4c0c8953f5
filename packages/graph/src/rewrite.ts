import { type Draft, LinkedDraft } from "./draft.ts";
import type { Graph, Node, Subgraph } from "./graph.ts";
import { graphLimits } from "./limits.ts";

/** A pattern that ends in one node, and what replaces that node. */
export interface Rule {
  /** The operators of the nodes that it is tried on. */
  readonly operators: readonly string[];
  /**
   * If the pattern fits, adds nodes to `draft` that write all of the node's outputs, and returns true. They get the
   * node's label, unless the rule sets another. If it returns false, the nodes that it added are forgotten.
   */
  apply(draft: Draft, node: Node): boolean;
}

/** Enough to open the deepest nesting. It keeps the time linear, even where a file makes rules feed one another. */
const MOST_SWEEPS = graphLimits.nesting;

type RulesByOperator = ReadonlyMap<string, readonly Rule[]>;

function replacement(draft: LinkedDraft, node: Node, rules: readonly Rule[] = []): Node[] | undefined {
  for (const rule of rules) {
    draft.label = node.label;
    const fits = rule.apply(draft, node);
    const added = draft.nodes.splice(0);
    if (fits) return added;
  }
  return undefined;
}

function rewriteSubgraph(subgraph: Subgraph, rules: RulesByOperator): Subgraph {
  if (!subgraph.nodes.some(({ operator }) => rules.has(operator))) return subgraph;
  const draft = new LinkedDraft(subgraph);
  let links = [...draft.links];
  for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    const swept = links.flatMap((link) => {
      const added = replacement(draft, link.node, rules.get(link.node.operator));
      return added ? draft.replace(link, added) : link;
    });
    if (!links.some(({ isDropped }) => isDropped)) break;
    links = swept.filter(({ isDropped }) => !isDropped);
  }
  return { ...subgraph, values: draft.values, nodes: links.map(({ node }) => node) };
}

/**
 * Replaces each node by the first of `rules` that fits it, in running order, and again until none fits or for 32
 * sweeps. Nodes that lose their last reader go, unless they run subgraphs. Values keep their indices.
 * @param graph One that passes `checkGraph`. It is left as it is.
 */
export function rewriteGraph(graph: Graph, rules: readonly Rule[]): Graph {
  const byOperator = new Map<string, Rule[]>();
  for (const rule of rules) {
    for (const operator of rule.operators) byOperator.set(operator, [...(byOperator.get(operator) ?? []), rule]);
  }
  return { ...graph, subgraphs: graph.subgraphs.map((subgraph) => rewriteSubgraph(subgraph, byOperator)) };
}
