// TensorFlow Lite's embeddings and text.
export * from "../../embedding.ts";
export * from "../../lookup.ts";
export * from "../../segments.ts";
