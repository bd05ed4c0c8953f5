export { readTfliteMetadata } from "./metadata/read-metadata.ts";
export type { Seeds } from "./model-state.ts";
export { readTflite } from "./read-model.ts";
