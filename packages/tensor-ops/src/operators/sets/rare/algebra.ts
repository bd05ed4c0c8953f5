// Arithmetic that few networks have.
export * from "../../bits.ts";
export * from "../../einsum.ts";
export * from "../../picking.ts";
export * from "../../running.ts";
