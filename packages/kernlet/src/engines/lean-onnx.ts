import { externalFiles, readOnnx } from "@kernlet/onnx";
import { importOnnxOperators } from "@kernlet/tensor-ops/for-onnx-lazily";
import { type Engine, engineOf } from "./engine.ts";

export const engine: Engine = /* @__PURE__ */ engineOf({ read: readOnnx, externalFiles }, importOnnxOperators);
