import { externalFiles, readOnnx, readOnnxMetadata } from "@kernlet/onnx";
import { onnxOperators } from "@kernlet/tensor-ops/for-onnx";
import { type Engine, engineOf } from "./engine.ts";

export const engine: Engine = /* @__PURE__ */ engineOf(
  { read: readOnnx, describe: readOnnxMetadata, externalFiles },
  () => onnxOperators,
);
