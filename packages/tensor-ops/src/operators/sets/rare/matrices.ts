// Matrices of other types than float32, and their triangles.
export * from "../../linear-algebra.ts";
