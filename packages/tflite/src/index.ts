export type { Seeds } from "@kernlet/graph";
export { readTfliteMetadata } from "./metadata/read-metadata.ts";
export { readTflite } from "./read-model.ts";
