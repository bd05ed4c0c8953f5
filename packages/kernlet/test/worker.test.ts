import { once } from "node:events";
import { availableParallelism } from "node:os";
import { describe, expect, onTestFinished, test } from "vitest";
import { buildModel } from "../../tflite/test/build-model.ts";
import { runningTotal } from "../../tflite/test/running-total.ts";
// A worker runs a built script, so these tests use the build.
import { KernletError, loadModel, tensor } from "../dist/node.js";
import { adder, counter, denseLayer, fileOf, unary, waves } from "./models.ts";
import { runScript } from "./script.ts";

async function inWorker(source, options = {}) {
  const model = await loadModel(source, { worker: true, ...options });
  onTestFinished(() => model.dispose());
  return model;
}

const errorOf = async (action) => {
  const error = await (async () => action())().catch((error) => error);
  expect(error).toBeInstanceOf(KernletError);
  return `${error.code}: ${error.message}`;
};
const valuesOf = async (running) => [...(await running).y.data];

test.each([1, 2])("gives what the calling thread gives, with threads: %i", async (threads) => {
  const [here, there] = [await loadModel(denseLayer()), await inWorker(new Blob([denseLayer()]), { threads })];
  const inputs = [waves(128 * 128)];
  expect(Object.keys(there).sort()).toEqual(Object.keys(here).sort());
  expect([there.inputs, there.outputs]).toEqual([here.inputs, here.outputs]);
  expect(there.threads).toBe(Math.min(threads, availableParallelism()));
  expect(there.memoryBytes).toBeGreaterThan(0);
  expect(await there.run(inputs)).toEqual(here.runSync(inputs));
});

test.each([ArrayBuffer, SharedArrayBuffer])("reads inputs in a %o at once, and leaves them whole", async (Memory) => {
  const file = adder();
  const model = await inWorker(file);
  const x = new Float32Array(new Memory(8));
  const runs = [1, 2, 3].map((value) => valuesOf(model.run({ x: x.fill(value) })));
  expect(await Promise.all(runs)).toEqual([1, 2, 3].map((value) => [10 + value, 20 + value]));
  expect([[...x], file]).toEqual([[3, 3], adder()]);
});

test("has signatures, under any name", async () => {
  const signatures = ["__proto__", "size"].map((key, subgraph) => ({
    key,
    subgraph,
    inputs: { value: 0 },
    outputs: { y: 1 },
  }));
  const model = await inWorker(buildModel({ subgraphs: [unary({ name: "NEG" }), unary({ name: "ABS" })], signatures }));
  const runs = Object.values(model.signatures).map(({ run }) => valuesOf(run({ value: Float32Array.of(-1, 2) })));
  expect(Object.keys(model.signatures)).toEqual(["__proto__", "size"]);
  expect((await Promise.all(runs)).flat()).toEqual([1, -2, 1, 2]);
});

test("resets between the runs before and after the call", async () => {
  const model = await inWorker(fileOf(...runningTotal("y")));
  const addFive = () => valuesOf(model.run([Float32Array.of(5)]));
  const results = await Promise.all([addFive(), addFive(), model.reset(), addFive(), addFive()]);
  expect(results).toEqual([[5], [10], undefined, [5], [10]]);
});

test("errors keep their class and code, and leave the model usable", async () => {
  expect(await errorOf(() => inWorker(new Uint8Array(50)))).toMatch(/^InvalidModel/);
  expect(await errorOf(() => inWorker("absent.tflite"))).toMatch(/^LoadFailed: .*absent/);
  const model = await inWorker(counter(), { maxLoopIterations: 10 });
  expect(await errorOf(() => model.run([Int32Array.of(1)]))).toMatch(/^LoopLimit/);
  expect(await errorOf(() => model.run([() => {}]))).toMatch(/^InvalidType: input "x"/);
  expect(await valuesOf(model.run([tensor("int32", [], [-3])]))).toEqual([0]);
});

test("says what cannot be done in a worker", async () => {
  expect(await errorOf(() => inWorker(adder(), { customOps: {} }))).toMatch(/^InvalidArgument: customOps/);
  const model = await inWorker(adder());
  expect(await errorOf(() => model.runSync([]))).toMatch(/^InvalidArgument: .*no runSync/);
  expect(await errorOf(() => model.profile([]))).toMatch(/^InvalidArgument: .*no profile/);
});

test("takes the first device that the worker has", async () => {
  expect(await errorOf(() => inWorker(adder(), { device: "webgpu" }))).toMatch(/^DeviceUnavailable: .*navigator.gpu/);
  expect(await errorOf(() => inWorker(adder(), { device: "abacus" }))).toMatch(/^InvalidArgument: device.*abacus/);
  const model = await inWorker(adder(), { device: ["webgpu", "wasm"] });
  expect([model.device, await valuesOf(model.run(Float32Array.of(1, 2)))]).toEqual(["wasm", [11, 22]]);
});

test("refuses a GPU's objects, which cannot be sent", async () => {
  const refused = /^InvalidArgument: .*(gpuDevice|GPUBuffer) cannot be sent to a worker/;
  expect(await errorOf(() => inWorker(adder(), { device: "webgpu", gpuDevice: {} }))).toMatch(refused);
  const [model, gpuBuffer] = [await inWorker(adder()), { mapAsync() {} }];
  for (const x of [gpuBuffer, { dtype: "float32", shape: [1, 2], gpuBuffer }]) {
    expect(await errorOf(() => model.run({ x }))).toMatch(refused);
  }
  expect(await errorOf(() => model.run(Float32Array.of(1, 2), { out: { y: gpuBuffer } }))).toMatch(refused);
});

test.each([
  ["dispose", (model) => model.dispose(), /^Disposed/],
  ["the worker's death", (_, worker) => worker.terminate(), /^WorkerFailed/],
])("%s fails a run that is under way, and all later use", async (_, end, message) => {
  const loading = inWorker(counter(), { maxLoopIterations: Infinity });
  const [[worker], model] = await Promise.all([once(process, "worker"), loading]);
  const run = () => model.run([Int32Array.of(1)]);
  const running = errorOf(run);
  end(model, worker);
  expect(await running).toMatch(message);
  expect(await errorOf(run)).toMatch(message);
  expect(await errorOf(model.reset)).toMatch(message);
});

describe("in a process of its own", () => {
  const x = "[Float32Array.of(1, 2)]";

  test("a run keeps the process alive, and an idle worker does not", async () => {
    const script = `
      globalThis.model = await loadModel(file, { worker: true, threads: 2 });
      model.run(${x}).then(({ y }) => console.log(y.data[1]));`;
    expect(await runScript(adder(), script)).toBe(22);
  });

  test("a run outlives its dropped model", async () => {
    const script = `
      const options = { worker: true, maxLoopIterations: Infinity };
      const [running] = await loadModel(file, options).then((model) => [model.run([Int32Array.of(-10000)])]);
      await setTimeout(0).then(gc);
      console.log((await running).y.data[0]);`;
    expect(await runScript(counter(), script)).toBe(0);
  });

  const aborted = (options, source) => `
    const controller = new AbortController();
    const loading = loadModel(${source}, { ${options}, signal: controller.signal });
    controller.abort();
    await loading.then(() => process.exit(1), () => {})`;
  test.each([
    ["dispose", "globalThis.model = await loadModel(file, { worker: true }); model.dispose()"],
    ["a failed load", "await loadModel(file.subarray(0, 99), { worker: true }).catch(() => {})"],
    ["dropping the model", `await loadModel(file, { worker: true }).then((model) => model.run(${x}))`],
    ["an abort while it compiles", aborted("worker: true", "file")],
    ["an abort while the file is awaited", aborted("worker: true", "new Promise(() => {})")],
    ...(availableParallelism() > 1 ? [["an abort while threads start", aborted("threads: 2", "file")]] : []),
  ])("%s ends the worker", async (_, action) => {
    const script = `
      const workers = { started: 0, ended: 0 };
      process.on("worker", (worker) => (workers.started++, worker.on("exit", () => workers.ended++)));
      ${action};
      await collectUntil(() => workers.ended);
      console.log(JSON.stringify(workers));`;
    expect(await runScript(adder(), script)).toEqual({ started: 1, ended: 1 });
  });
});
