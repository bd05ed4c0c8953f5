export { checkGraph } from "./check-graph.ts";
export type * from "./graph.ts";
export { graphLimits } from "./limits.ts";
export type * from "./metadata.ts";
