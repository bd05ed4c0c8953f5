// Attention that a file spells out.
export * from "../../caching.ts";
export * from "../../spelled-attention.ts";
export * from "../../spelled-rotation.ts";
