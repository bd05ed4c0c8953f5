import type { FindEngine } from "./engine.ts";
import { importing } from "./importing.ts";

/** For pages: bundlers make a chunk of each format's code, and further ones of operators that few models use. */
export const importEngine: FindEngine = async (format) =>
  (await importing(() => (format === "onnx" ? import("./lean-onnx.ts") : import("./lean-tflite.ts")))).engine;
