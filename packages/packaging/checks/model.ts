import { copyFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";

/** Puts BlazeFace, which takes float32[1, 128, 128, 3], into a project as `model.tflite`, and a face as `photo.png`. */
export async function addModel(project) {
  await copyFile(new URL("../../demo/photos/astronaut.png", import.meta.url), join(project, "photo.png"));
  const model = createRequire(import.meta.url).resolve("@mediapipe/face_detection/face_detection_short_range.tflite");
  await copyFile(model, join(project, "model.tflite"));
}
