export { Archive } from "./format/archive.ts";
