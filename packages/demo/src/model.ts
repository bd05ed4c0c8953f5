import { createRequire } from "node:module";

/** The path of BlazeFace, for faces near the camera. */
export const MODEL: string = createRequire(import.meta.url).resolve(
  "@mediapipe/face_detection/face_detection_short_range.tflite",
);
