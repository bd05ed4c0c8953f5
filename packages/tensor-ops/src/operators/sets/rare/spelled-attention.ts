// Attention that a file spells out.
export * from "../../spelled-attention.ts";
