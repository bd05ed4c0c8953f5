import { availableParallelism } from "node:os";
import { loadModel } from "kernlet";
import { describe, expect, onTestFinished, test } from "vitest";
// A worker runs a built script.
import * as built from "../../kernlet/dist/node.js";
import { adder, apply, counter, denseLayer, failure, fileOf, unary, waves } from "../../kernlet/test/models.ts";
import { errorOf, floats, valuesOf } from "../../kernlet/test/places.ts";
import { runScript } from "../../kernlet/test/script.ts";
import { buildOnnx, node, onnxAdder, port } from "../../onnx/test/build-model.ts";
import { attender } from "../../onnxruntime-compat/test/models.ts";
import { runningTotal } from "../../tflite/test/running-total.ts";
import { useNative } from "./support.ts";

useNative();

async function load(file, options = {}) {
  const model = await (options.worker ? built.loadModel : loadModel)(file, { device: "native", ...options });
  onTestFinished(() => model.dispose());
  return model;
}

describe.each([false, true])("with worker: %s", (worker) => {
  test.each([
    [".tflite", adder([10, 20], -1)],
    ["ONNX", onnxAdder("rows")],
  ])("a model in %s runs at any length", async (_, file) => {
    const model = await load(file, { worker });
    expect(model.device).toBe("native");
    expect(await valuesOf(model.run(floats(1, 2, 3, 4)))).toEqual([11, 22, 13, 24]);
    expect(await valuesOf(model.run(floats(1, 2, 3, 4, 5, 6)))).toEqual([11, 22, 13, 24, 15, 26]);
  });

  test("each stream has its own state", async () => {
    const model = await load(fileOf(...runningTotal("y")), { worker });
    const stream = model.stream();
    const sums = [model, stream, model, stream].map((own, i) => valuesOf(own.run(floats(10 ** i))));
    stream.reset();
    sums.push(valuesOf(stream.run(floats(5))));
    expect((await Promise.all(sums)).flat()).toEqual([1, 10, 101, 1010, 5]);
  });
});

test("a decoder's kept caches give what WebAssembly does, also where it goes back", async () => {
  const generate = async (device) => {
    const model = await load(attender, { device });
    const empty = { dtype: "float32", shape: [1, 2, 0, 8], data: floats() };
    const steps = [{ keys: empty, values: empty }];
    for (const from of [0, 1, 2, 3, 4, 2, 5]) {
      const inputs = [waves(16, steps.length), steps[from].keys, steps[from].values];
      steps.push(await model.run(inputs, { keep: ["keys", "values"] }));
    }
    return steps.slice(1).flatMap(({ y, keys }) => [...y.data, ...keys.readSync().data]);
  };
  expect(await generate("native")).toEqual((await generate("wasm")).map((value) => expect.closeTo(value, 5)));
});

test("kernels go on after a host step whose size depends on data", async () => {
  const nodes = [node("Relu", ["x"], ["a"]), node("NonZero", ["a"], ["b"]), node("Neg", ["b"], ["y"])];
  const model = await load(buildOnnx({ nodes, inputs: [port("x", [4])], outputs: [port("y", [1, "n"], "int64")] }));
  expect(await valuesOf(model.run(floats(-1, 2, 0, 3)))).toEqual([-1n, -3n]);
  expect(await valuesOf(model.run(floats(0, 2, 1, 3)))).toEqual([-1n, -2n, -3n]);
});

test("a custom kernel runs", async () => {
  const kernel = (k, { inputs: [from], outputs: [to] }) => k.parallel(2, (i) => to.store(i, from.load(i).mul(3)));
  const customOps = { Triple: { outputs: (types) => types, kernel } };
  expect(apply(await load(fileOf(unary({ name: "custom:Triple" })), { customOps }))).toEqual([3, 6]);
});

test("a bad index, an endless loop and too little memory are errors", async () => {
  const inputs = [port("x", [2]), port("at", [1], "int32")];
  const gather = await load(
    buildOnnx({ nodes: [node("Gather", ["x", "at"], ["y"])], inputs, outputs: [port("y", [1])] }),
  );
  expect(await errorOf(() => gather.run([floats(5, 6), Int32Array.of(2 ** 30)]))).toMatch(/^IndexOutOfRange/);
  expect(await valuesOf(gather.run([floats(5, 6), Int32Array.of(1)]))).toEqual([6]);
  const loop = await load(counter(), { maxLoopIterations: 100 });
  expect(await valuesOf(loop.run(Int32Array.of(-50)))).toEqual([0]);
  expect(await errorOf(() => loop.run(Int32Array.of(1)))).toMatch(/^LoopLimit/);
  expect(await failure(load(denseLayer(), { memoryLimit: 2 ** 16 }))).toMatch(/^MemoryLimit/);
});

test("a profile has each kernel's work and time", async () => {
  const entries = (await load(denseLayer())).profile(waves(128 * 128), { milliseconds: 1 });
  expect(entries[0]).toMatchObject({ operator: "FULLY_CONNECTED", calls: 1, multiplyAdds: 128 ** 3 });
  expect(entries[0].milliseconds).toBeGreaterThan(0);
  expect(entries.at(-1).operator).toBe("SOFTMAX");
});

describe.skipIf(availableParallelism() < 2)("with threads", () => {
  const file = denseLayer();

  test("results have the same bits as on one thread", async () => {
    const [one, two] = [await load(file), await load(file, { threads: 2 })];
    expect([one.threads, two.threads]).toEqual([1, 2]);
    const bits = (model, phase) => Buffer.from(model.runSync([waves(128 * 128, phase)]).y.data.buffer);
    for (let phase = 0; phase < 100; phase++) expect(bits(two, phase).equals(bits(one, phase))).toBe(true);
  });

  test.skipIf(process.platform !== "linux")("they end with their model, and keep no process alive", async () => {
    const script = `
      const { readdirSync } = await import("node:fs");
      const load = async (worker) => {
        const model = await loadModel(file, { device: "native", threads: 2, worker });
        await model.run(new Float32Array(128 * 128));
        return model;
      };
      const count = () => readdirSync("/proc/self/task").length;
      globalThis.lasting = await load();
      const [before, counts] = [count(), []];
      for (const [worker, end] of [[false, () => model.dispose()], [false, () => (model = null)], [true, () => model.dispose()]]) {
        globalThis.model = await load(worker);
        counts.push(count() - before);
        end();
        await collectUntil(() => count() === before);
        counts.push(count() - before);
      }
      console.log(JSON.stringify(counts));`;
    expect(await runScript(file, script)).toEqual([1, 0, 1, 0, 2, 0]);
  });
});
