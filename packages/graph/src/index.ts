export { GraphBuilder, type NewValue, type Output } from "./builder.ts";
export { checkGraph } from "./check-graph.ts";
export type { Draft } from "./draft.ts";
export { checkSeeds, GENERATOR, generatorVariable, type Seeds } from "./generators.ts";
export type * from "./graph.ts";
export { graphLimits } from "./limits.ts";
export type * from "./metadata.ts";
export { type Rule, rewriteGraph } from "./rewrite.ts";
