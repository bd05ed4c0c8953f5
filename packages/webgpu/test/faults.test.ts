import { tensor } from "@kernlet/tensor-types";
import { openWebGpu } from "@kernlet/webgpu";
import { afterEach, expect, test, vi } from "vitest";
import { graphOf, loadOnGpu, ownDevice, random, useDawn } from "./gpu.ts";

useDawn();
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

const doubling = graphOf([{ dtype: "float32", shape: [-1] }], (g, x) => g.op("add", [x, x]));
const ones = (length) => [new Float32Array(length).fill(1)];
const failsWith = (promise, code) => expect(promise).rejects.toMatchObject({ name: "KernletError", code });
const firstOf = async (running) => Object.values(await running)[0].data[0];

test.each([
  ["navigator.gpu", {}],
  ["no adapter", { gpu: { requestAdapter: async () => null } }],
  ["refused", { gpu: { requestAdapter: () => Promise.reject(new Error("refused")) } }],
])("DeviceUnavailable tells of %s", async (reason, navigator) => {
  vi.stubGlobal("navigator", navigator);
  await expect(openWebGpu()).rejects.toMatchObject({
    code: "DeviceUnavailable",
    message: expect.stringContaining(reason),
  });
});

test("an index out of range is an error that names it, and the next run works", async () => {
  const table = tensor("float32", [3], [5, 6, 7]);
  const model = await loadOnGpu(
    graphOf([{ dtype: "int64", shape: [1] }], (g, at) => g.op("gather", [g.constant(table), at])),
  );
  const bad = [BigInt64Array.of(3n)];
  await expect(model.run(bad)).rejects.toMatchObject({ code: "IndexOutOfRange", message: expect.stringMatching(/3/) });
  await failsWith(model.run([BigInt64Array.of(2n ** 32n)]), "IndexOutOfRange");
  await failsWith(model.run(bad, { keep: [model.outputs[0].name] }), "IndexOutOfRange");
  expect(await firstOf(model.run([BigInt64Array.of(2n)]))).toBe(7);
});

test("a lost device ends the run under way, later runs and loads", async () => {
  const gpuDevice = await ownDevice();
  const model = await loadOnGpu(doubling, { gpuDevice });
  const { name } = model.outputs[0];
  const { [name]: kept } = await model.run(ones(3), { keep: [name] });
  const running = model.run(ones(3));
  gpuDevice.destroy();
  await failsWith(running, "DeviceLost");
  await failsWith(model.run(ones(3)), "DeviceLost");
  await failsWith(kept.read(), "DeviceLost");
  await failsWith(openWebGpu({ gpuDevice }), "DeviceUnavailable");
});

test("once the shared device is lost, the next model gets a new one", async () => {
  const { gpuDevice } = await loadOnGpu(doubling);
  gpuDevice.destroy();
  await gpuDevice.lost;
  expect(await firstOf((await loadOnGpu(doubling)).run(ones(2)))).toBe(2);
});

test("a failed allocation is an error, and a smaller run works", async () => {
  const gpuDevice = await ownDevice();
  const model = await loadOnGpu(doubling, { gpuDevice });
  // As WebGPU does, this gives an invalid buffer, and reports the cause later.
  const [create, pop] = [gpuDevice.createBuffer.bind(gpuDevice), gpuDevice.popErrorScope.bind(gpuDevice)];
  let hasFailed = false;
  gpuDevice.createBuffer = (wanted) => {
    const buffer = create(wanted);
    hasFailed = wanted.size > 2 ** 18;
    if (hasFailed) buffer.destroy();
    return buffer;
  };
  gpuDevice.popErrorScope = () => {
    const [report, error] = [pop(), hasFailed && { message: "no memory" }];
    hasFailed = false;
    return report.then((own) => error || own);
  };
  await failsWith(model.run(ones(2 ** 18)), "OutOfMemory");
  expect(await firstOf(model.run(ones(9)))).toBe(2);
});

test("memoryLimit counts the GPU's buffers", async () => {
  const model = await loadOnGpu(doubling, { memoryLimit: 2 ** 20 });
  await failsWith(model.run(ones(2 ** 18)), "MemoryLimit");
  expect(await firstOf(model.run(ones(2 ** 15)))).toBe(2);
  expect(model.memoryBytes).toBeGreaterThanOrEqual(2 ** 18);
});

test("dispose destroys every buffer, and ends the runs that wait", async () => {
  const [created, destroyed] = [
    vi.spyOn(GPUDevice.prototype, "createBuffer"),
    vi.spyOn(GPUBuffer.prototype, "destroy"),
  ];
  const weights = random("float32", [4], 1);
  const model = await loadOnGpu(graphOf([weights], (g, x) => g.op("add", [x, g.constant(weights)])));
  await model.run([weights], { keep: [model.outputs[0].name] });
  const waiting = [model.run([weights]), model.run([weights])];
  model.dispose();
  await Promise.all([...waiting, model.run([weights])].map((run) => failsWith(run, "Disposed")));
  const buffers = created.mock.results.map(({ value }) => value);
  expect(buffers.length).toBeGreaterThan(3);
  expect(buffers.filter((buffer) => !destroyed.mock.contexts.includes(buffer)).length).toBe(0);
});

test("what would have to wait says why it cannot", async () => {
  const model = await loadOnGpu(doubling);
  expect(() => model.runSync(ones(1))).toThrow("runSync cannot work on WebGPU, whose results can only be awaited");
});
