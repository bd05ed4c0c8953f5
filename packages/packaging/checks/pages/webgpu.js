// Runs a model of each format on WebGPU.
import { loadModel } from "kernlet";

const valuesOf = async (running) => [...(await running).y.data];
const codeOf = (running) => running.then(String, ({ code }) => code);

async function tflite(worker) {
  const model = await loadModel("total.tflite", { worker, device: "webgpu" });
  const [x, stream] = [Float32Array.of(1, 2), model.stream()];
  // None waits for the one before, and those that fail at once must not overtake the others.
  const runs = [
    valuesOf(model.run(x)),
    codeOf(model.run(x, { out: { y: new Float32Array(1) } })),
    valuesOf(model.signatures.add.run(x)),
    valuesOf(stream.run(x)),
    model.reset() ?? valuesOf(model.run(x, { out: { y: new Float32Array(2) } })),
  ];
  const results = await Promise.all(runs);
  model.dispose();
  return [model.device, ...results, await codeOf(model.run(x))];
}

async function onnx(worker) {
  const model = await loadModel("adder", { worker, device: ["webgpu", "wasm"] });
  const { y } = await model.run(Float32Array.of(1, 2), { keep: ["y"] });
  const [next, kept] = await Promise.all([valuesOf(model.run({ x: y })), y.read(), y.dispose()]);
  return [model.device, [...kept.data], next];
}

export async function tryWebGpu(worker) {
  const outcomeOf = (check) => check(worker).catch((error) => error.code ?? error.stack);
  return { tflite: await outcomeOf(tflite), onnx: await outcomeOf(onnx) };
}
