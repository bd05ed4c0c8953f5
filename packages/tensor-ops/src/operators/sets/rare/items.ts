// Sequences of tensors whose number is known only in a run.
export * from "../../items.ts";
