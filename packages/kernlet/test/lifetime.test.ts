import { expect, test } from "vitest";
import { buildMetadata, withMetadata, zip } from "../../tflite/test/build-metadata.ts";
import { adder, denseLayer } from "./models.ts";
import { runScript } from "./script.ts";

const loadMany = (afterRun, mostMemories = 2) => `
  const alive = { memories: 0, files: 0 };
  const registry = new FinalizationRegistry((kind) => alive[kind]--);
  const watch = (kind, object) => (alive[kind]++, registry.register(object, kind), object);
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, { construct: (Memory, args) => watch("memories", new Memory(...args)) });
  globalThis.kept = [];
  async function useOnce() {
    const bytes = new Uint8Array(file);
    watch("files", bytes.buffer);
    const model = await loadModel(bytes);
    const shape = model.inputs[0].shape.map(Math.abs);
    kept.push(model.runSync([{ dtype: "float32", shape, data: new Float32Array(shape[0] * shape[1]) }]));
    ${afterRun};
  }
  for (let i = 0; i < 200; i++) await useOnce();
  await collectUntil(() => alive.memories <= ${mostMemories} && alive.files < 3);
  console.log(JSON.stringify(alive));`;

test.each([
  ["dropped", denseLayer(8), ""],
  ["dropped, with dynamic shapes", adder([1, 2], -1), ""],
  ["disposed but kept", denseLayer(8), "kept.push(model), model.dispose()"],
  ["disposed but kept, with dynamic shapes", adder([1, 2], -1), "kept.push(model), model.dispose()"],
])("the memory of 200 models is collected when they are %s", async (_, file, afterRun) => {
  const { memories, files } = await runScript(file, loadMany(afterRun));
  // The engine may hold on to the last one, and constant folding keeps one workspace.
  expect(Math.max(memories, files)).toBeLessThan(3);
});

test("a model that is kept holds its memory, but not its file", async () => {
  const { memories, files } = await runScript(denseLayer(8), loadMany("kept.push(model)", Infinity));
  expect(memories).toBeGreaterThanOrEqual(200);
  expect(files).toBeLessThan(3);
});

test("metadata that is kept does not hold its file", async () => {
  const subgraphs = [{ tensors: [{ name: "x", shape: [1, 2] }], inputs: [0], outputs: [0] }];
  const file = withMetadata({ subgraphs }, buildMetadata([], [{ files: { l: 2 } }]), zip({ l: "a\nb" }, 0));
  const { files } = await runScript(file, loadMany("kept.push(model.metadata)"));
  expect(files).toBeLessThan(3);
});
