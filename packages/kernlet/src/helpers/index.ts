export type { BoxLayout, Metadata, Normalization, TensorMetadata } from "@kernlet/graph";
export { type Answer, readAnswer, recognize } from "./answers/answer.ts";
export type { Detection } from "./answers/detections.ts";
export type { AnswerOptions } from "./answers/reading.ts";
export { paintSegments, type Segment } from "./answers/segments.ts";
export type { DescribedModel } from "./described.ts";
export { type ImageInput, imageInput, toImagePoint } from "./image/image-input.ts";
export type { Box, ImageOptions, Pixels, Preparation } from "./image/plan.ts";
export { type ScoredClass, toFloat32, topK } from "./values.ts";
