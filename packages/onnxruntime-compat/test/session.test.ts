import { loadModel } from "kernlet";
import { afterEach, expect, test, vi } from "vitest";
import { unaryOnnx } from "../../onnx/test/build-model.ts";
import { env, InferenceSession, LoraAdapter, registerBackend, Tensor } from "../src/index.ts";
import { arithmetic, cast, failure, identity } from "./models.ts";

vi.mock("kernlet", async (original) => {
  const kernlet = await original();
  return { ...kernlet, loadModel: vi.fn(kernlet.loadModel) };
});

const create = (options?: InferenceSession.SessionOptions) => InferenceSession.create(arithmetic, options);
const a = new Tensor("float32", [1, 2], [1, 2]);

afterEach(() => {
  env.wasm.numThreads = undefined;
});

test.each([
  ["optimizedModelFilePath", () => create({ optimizedModelFilePath: "out.onnx" })],
  ["set_denormal_as_zero", () => create({ extra: { session: { set_denormal_as_zero: "1" } } })],
  ["enable_gelu_approximation", () => create({ extra: { "optimization.enable_gelu_approximation": true } })],
  ["activeLoraAdapters", async () => (await create()).run({ a, b: a }, { activeLoraAdapters: [{}] })],
  ["LoraAdapter", () => LoraAdapter.create("adapter")],
  ["mine", () => registerBackend("mine", {}, 1)],
  ["bfloat16", () => InferenceSession.create(identity("bfloat16"))],
])("%s is refused by name", async (name, action) => {
  expect(await failure(action)).toMatch(new RegExp(`^UnsupportedModel: .*${name}`));
});

test("a model that is meant for a GPU runs on the CPU where there is none", async () => {
  const session = await create({ executionProviders: ["webgpu"], preferredOutputLocation: { sum: "gpu-buffer" } });
  const b = Tensor.fromGpuBuffer({}, { dims: [1, 2], download: async () => Float32Array.of(10, 20) });
  const { sum } = await session.run({ a, b });
  expect(await failure(() => sum.gpuBuffer)).toMatch(/gpuBuffer.*getData/);
  expect(await sum.getData()).toEqual(Float32Array.of(11, 22));
});

test("a feed that the model does not have is passed over", async () => {
  expect((await (await create()).run({ a, b: a, c: a })).sum.data).toEqual(Float32Array.of(2, 4));
});

test("a tensor among the fetches is written to, and given back", async () => {
  const sum = new Tensor("float32", [0, 0], [1, 2]);
  const outputs = await (await create()).run({ a, b: a }, { sum, negated: null });
  expect(outputs.sum).toBe(sum);
  expect([sum.data, outputs.negated.data]).toEqual([Float32Array.of(2, 4), Float32Array.of(-1, -2)]);
});

test("a dimension with no name is an empty string in the metadata", async () => {
  const { inputMetadata } = await InferenceSession.create(unaryOnnx("Neg", ["", 2]));
  expect(inputMetadata).toEqual([{ name: "x", isTensor: true, type: "float32", shape: ["", 2] }]);
});

test("an output of 4-bit integers has two in each byte", async () => {
  const session = await InferenceSession.create(cast("int32", "int4", 22));
  const { y } = await session.run({ x: new Tensor("int32", [-1, 7, -8]) });
  expect([y.dims, y.data]).toEqual([[3], Uint8Array.of(0x7f, 8)]);
});

test("a loop of runs lets timers fire", async () => {
  const session = await create();
  const timer = vi.fn();
  setTimeout(timer, 1);
  for (let runs = 0; runs < 1e6 && timer.mock.calls.length === 0; runs++) await session.run({ a, b: a });
  expect(timer).toHaveBeenCalled();
});

test("threads come from the session's options, or else from env", async () => {
  const threadsFor = async (options) => {
    await (await create(options)).release();
    return vi.mocked(loadModel).mock.lastCall[1].threads;
  };
  expect(await threadsFor({})).toBe(1);
  env.wasm.numThreads = 2;
  expect(await threadsFor({ intraOpNumThreads: 0 })).toBe(2);
  expect(await threadsFor({ intraOpNumThreads: 1 })).toBe(1);
  expect(await failure(() => create({ intraOpNumThreads: -1 }))).toMatch(/^InvalidArgument: threads/);
});

test("extra.kernlet sets Kernlet's limits", async () => {
  const session = await create({ extra: { kernlet: { memoryLimit: 2 ** 17 } } });
  const large = new Tensor(new Float32Array(2 ** 16), [2 ** 15, 2]);
  expect(await failure(() => session.run({ a: large, b: large }))).toMatch(/^MemoryLimit/);
});

test("a second copy of the package gives the first one's Tensor, sessions and env", async () => {
  vi.resetModules();
  const second = await import("../src/index.ts");
  expect(second.registerBackend).not.toBe(registerBackend);
  for (const [name, first] of Object.entries({ Tensor, InferenceSession, env })) expect(second[name]).toBe(first);
});

test("ImageData becomes planes of the channels that are asked for", async () => {
  const image = { width: 2, height: 1, data: Uint8ClampedArray.of(0, 10, 20, 255, 30, 40, 50, 255) } as ImageData;
  const norm = { mean: 10, bias: [0, 0, 10] };
  const planes = await Tensor.fromImage(image, { tensorFormat: "BGR", norm });
  expect([planes.dims, [...planes.data]]).toEqual([
    [1, 3, 1, 2],
    [3, 6, 1, 4, 0, 3],
  ]);
  const pixels = await Tensor.fromImage(image, { tensorLayout: "NHWC", norm });
  expect([pixels.dims, [...pixels.data]]).toEqual([
    [1, 1, 2, 3],
    [0, 1, 3, 3, 4, 6],
  ]);
  expect(await failure(() => Tensor.fromImage(image, { dataType: "uint8" }))).toMatch(/dataType/);
});
