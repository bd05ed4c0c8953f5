import { externalFiles, readOnnxLazily, readOnnxMetadata } from "@kernlet/onnx/lazily";
import { importOnnxOperators } from "@kernlet/tensor-ops/for-onnx-lazily";
import { type Engine, engineOf } from "./engine.ts";
import { importing } from "./importing.ts";

export const engine: Engine = /* @__PURE__ */ engineOf(
  { read: (file, settings) => readOnnxLazily(file, settings, importing), externalFiles, describe: readOnnxMetadata },
  importOnnxOperators,
);
