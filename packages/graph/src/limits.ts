/** The limits that `checkGraph` holds a graph to. */
export const graphLimits = {
  /** Axes of one value. */
  rank: 16,
  /** Levels of subgraphs that run one another, the outermost included. */
  nesting: 32,
  /** Nodes of a subgraph, with those of a subgraph that it runs counted again at each use. */
  nodes: 1_000_000,
} as const;
