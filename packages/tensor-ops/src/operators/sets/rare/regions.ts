// Parts of images, and choices among boxes and values.
export * from "../../choosing.ts";
export * from "../../patches.ts";
export * from "../../pooled-positions.ts";
export * from "../../regions.ts";
export * from "../../sampling.ts";
