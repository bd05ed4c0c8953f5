export { readNpy } from "./read.ts";
export { writeNpy } from "./write.ts";
