// Imported before a program, this changes how ONNX Runtime runs it, as the query says. kokoro-js passes no options on.
import { createRequire } from "node:module";

const here = createRequire(import.meta.url);

async function createOnWeb({ Tensor }, model) {
  const session = await here("onnxruntime-web").InferenceSession.create(model, { logSeverityLevel: 3 });
  const run = session.run.bind(session);
  const asOwn = ([name, { type, data, dims }]) => [name, new Tensor(type, data, dims)];
  session.run = async (feeds) => Object.fromEntries(Object.entries(await run(feeds)).map(asOwn));
  return session;
}

for (const from of [here, createRequire(here.resolve("kokoro-js"))]) {
  // The two versions of onnxruntime-node cannot be loaded together, and each takes its classes from an onnxruntime-common.
  const engine = createRequire(from.resolve("@huggingface/transformers")).resolve("onnxruntime-node");
  const common = createRequire(engine)("onnxruntime-common");
  const create = common.InferenceSession.create.bind(common.InferenceSession);
  common.InferenceSession.create = {
    "?unoptimized": (model, options) => create(model, { ...options, graphOptimizationLevel: "disabled" }),
    "?web": (model) => createOnWeb(common, model),
  }[new URL(import.meta.url).search];
}
