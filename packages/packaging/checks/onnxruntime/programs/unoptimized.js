// Imported before a program, this turns ONNX Runtime's graph optimisations off. kokoro-js passes no options on.
import { createRequire } from "node:module";

const here = createRequire(import.meta.url);
for (const from of [here, createRequire(here.resolve("kokoro-js"))]) {
  // The two versions of onnxruntime-node cannot be loaded together, and each takes this class from its onnxruntime-common.
  const engine = createRequire(from.resolve("@huggingface/transformers")).resolve("onnxruntime-node");
  const { InferenceSession } = createRequire(engine)("onnxruntime-common");
  const create = InferenceSession.create.bind(InferenceSession);
  InferenceSession.create = (model, options) => create(model, { ...options, graphOptimizationLevel: "disabled" });
}
