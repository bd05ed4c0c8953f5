import { importTfliteOperators } from "@kernlet/tensor-ops/for-tflite-lazily";
import { readTflite, readTfliteMetadata } from "@kernlet/tflite";
import { type Engine, engineOf } from "./engine.ts";

export const engine: Engine = /* @__PURE__ */ engineOf(
  { read: readTflite, metadata: readTfliteMetadata },
  importTfliteOperators,
);
