import type { FindEngine } from "./engine.ts";
import { importing } from "./importing.ts";

/** For Node, where files cost more than bytes: a format's code comes with all its operators. */
export const importEngine: FindEngine = async (format) =>
  (await importing(() => (format === "onnx" ? import("./onnx.ts") : import("./tflite.ts")))).engine;
