// Imported before a program, this turns ONNX Runtime's graph optimisations off. kokoro-js passes no options on.
import { createRequire } from "node:module";

const here = createRequire(import.meta.url);
for (const from of [here, createRequire(here.resolve("kokoro-js"))]) {
  const { InferenceSession } = createRequire(from.resolve("@huggingface/transformers"))("onnxruntime-node");
  const create = InferenceSession.create.bind(InferenceSession);
  InferenceSession.create = (model, options) => create(model, { ...options, graphOptimizationLevel: "disabled" });
}
