// The tables of rows that a page downloads only for a model that has one of them.

export { losses } from "./losses.ts";
export { features } from "./ml/features.ts";
export { linearModels } from "./ml/linear.ts";
export { trees } from "./ml/trees.ts";
export { sampling } from "./sampling.ts";
export { strings } from "./strings.ts";
