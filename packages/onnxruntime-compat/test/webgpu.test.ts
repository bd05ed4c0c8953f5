import { countCalls, installDawn } from "@kernlet/conformance";
import { afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { env, InferenceSession, listSupportedBackends, Tensor } from "../src/index.ts";
import { arithmetic, attender, cast, failure } from "./models.ts";

beforeAll(() => installDawn({ software: true }));

async function open(file: Uint8Array, options: InferenceSession.SessionOptions = {}): Promise<InferenceSession> {
  const session = await InferenceSession.create(file, { executionProviders: ["webgpu"], ...options });
  onTestFinished(() => session.release());
  return session;
}

const IN_BUFFERS = { preferredOutputLocation: "gpu-buffer" } as const;
const pair = (...values: number[]) => new Tensor("float32", values, [1, 2]);
const [a, b] = [pair(1, 2), pair(10, 20)];
const valuesOf = async (tensor: Tensor) => [...(await tensor.getData())];
const isOnGpu = async (session: InferenceSession) => (await countCalls(() => session.run({ a, b }))).dispatches > 0;
const newDevice = async () => (await navigator.gpu.requestAdapter()).requestDevice();

function bufferOf(values: number[], usage = GPUBufferUsage.COPY_SRC): GPUBuffer {
  const buffer = env.webgpu.device.createBuffer({ size: 4 * values.length, usage: usage | GPUBufferUsage.COPY_DST });
  env.webgpu.device.queue.writeBuffer(buffer, 0, Float32Array.from(values));
  return buffer;
}

describe("the device", () => {
  afterEach(() => {
    vi.unstubAllGlobals();
    Object.assign(env.webgpu, { device: undefined, adapter: undefined, powerPreference: undefined });
  });

  test.each([
    [["webgpu"], true],
    [["cuda", { name: "webgpu" }, "wasm"], true],
    [["cpu", "webgpu"], true],
    [["webnn", "wasm"], false],
    [undefined, false],
  ])("for %j is the GPU: %s", async (executionProviders, expected) => {
    expect(await isOnGpu(await open(arithmetic, { executionProviders }))).toBe(expected);
    expect(env.webgpu.device instanceof GPUDevice).toBe(expected);
  });

  test.each([
    ["no WebGPU", {}, ["cpu"]],
    ["no adapter", { gpu: { requestAdapter: async () => null } }, ["cpu", "webgpu"]],
  ])("is the CPU on a host with %s", async (_, navigator, names) => {
    vi.stubGlobal("navigator", navigator);
    const { sum } = await (await open(arithmetic, IN_BUFFERS)).run({ a, b });
    expect([sum.location, [...sum.data], env.webgpu.device]).toEqual(["cpu", [11, 22], undefined]);
    expect(listSupportedBackends().map(({ name }) => name)).toEqual(names);
  });

  test("is requested once, as env.webgpu says, and again when it is lost", async () => {
    const requestAdapter = vi.fn(navigator.gpu.requestAdapter.bind(navigator.gpu));
    vi.stubGlobal("navigator", { gpu: { requestAdapter } });
    env.webgpu.powerPreference = "low-power";
    const [session] = await Promise.all([open(arithmetic, IN_BUFFERS), open(arithmetic)]);
    expect(requestAdapter.mock.calls).toEqual([[{ powerPreference: "low-power" }]]);
    const [{ sum }, { device }] = [await session.run({ a, b }), env.webgpu];
    device.destroy();
    await device.lost;
    expect(await failure(() => session.run({ a, b }))).toMatch(/^DeviceLost/);
    expect(await failure(() => sum.getData())).toMatch(/^DeviceLost/);
    expect(await isOnGpu(await open(arithmetic))).toBe(true);
  });

  test("may be the caller's own, and outputs reach a session on another", async () => {
    const [shared, own] = [await newDevice(), await newDevice()];
    const spies = [shared, own].map((device) => vi.spyOn(device, "createCommandEncoder"));
    env.webgpu.device = shared;
    const onOwn = await open(arithmetic, { ...IN_BUFFERS, executionProviders: [{ name: "webgpu", device: own }] });
    const { sum } = await onOwn.run({ a, b });
    expect(spies.map(({ mock }) => mock.calls.length > 0)).toEqual([false, true]);
    expect(await valuesOf((await (await open(arithmetic)).run({ a: sum, b })).sum)).toEqual([21, 42]);
    expect(spies[0]).toHaveBeenCalled();
  });

  test("comes from the caller's adapter, with no navigator.gpu", async () => {
    env.webgpu.adapter = await navigator.gpu.requestAdapter();
    vi.stubGlobal("navigator", {});
    expect(await isOnGpu(await open(arithmetic))).toBe(true);
  });

  test.each([
    ["executionProviders", {}, { executionProviders: "webgpu" }],
    ["adapter", { adapter: {} }, {}],
    ["powerPreference", { powerPreference: "quick" }, {}],
    ["GPUDevice", { device: {} }, {}],
  ])("a bad %s is refused", async (name, flags, options) => {
    Object.assign(env.webgpu, flags);
    expect(await failure(() => open(arithmetic, options))).toMatch(new RegExp(`^InvalidArgument: .*${name}`));
  });
});

describe("an output", () => {
  test("stays on the GPU only if it is asked to", async () => {
    const session = await open(arithmetic, { preferredOutputLocation: { sum: "gpu-buffer" } });
    const { sum, negated } = await session.run({ a, b });
    expect([sum.location, sum.dims, negated.location, [...negated.data]]).toEqual([
      "gpu-buffer",
      [1, 2],
      "cpu",
      [-1, -2],
    ]);
    expect(await failure(() => sum.data)).toMatch(/getData/);
    expect([await valuesOf(sum), sum.location]).toEqual([[11, 22], "cpu"]);
    sum.dispose();
    expect(await failure(() => session.run({ a: sum, b }))).toMatch(/^Disposed/);
  });

  test("has one buffer of its own, whose changes reach later runs", async () => {
    const session = await open(arithmetic, IN_BUFFERS);
    const { sum } = await session.run({ a, b });
    const destroy = vi.spyOn(sum.gpuBuffer, "destroy");
    env.webgpu.device.queue.writeBuffer(sum.gpuBuffer, 0, Float32Array.of(5));
    expect(await valuesOf((await session.run({ a: sum, b })).sum)).toEqual([15, 42]);
    sum.dispose();
    expect(destroy).toHaveBeenCalledOnce();
  });

  test("outlives its session, even from a run that is under way, and feeds others on either device", async () => {
    const session = await open(arithmetic, IN_BUFFERS);
    const [{ sum, negated }] = await Promise.all([session.run({ a, b }), session.release()]);
    expect(await valuesOf((await (await open(arithmetic)).run({ a: sum, b })).sum)).toEqual([21, 42]);
    expect(sum.location).toBe("gpu-buffer");
    const onCpu = await open(arithmetic, { executionProviders: ["cpu"] });
    expect(await valuesOf((await onCpu.run({ a: negated, b })).sum)).toEqual([9, 18]);
  });

  test("needs no dispose to keep within memoryLimit", async () => {
    const session = await open(arithmetic, { ...IN_BUFFERS, extra: { kernlet: { memoryLimit: 2 ** 14 } } });
    const sums = [a];
    for (let run = 0; run < 100; run++) sums.push((await session.run({ a: sums[run], b })).sum);
    expect(await Promise.all(sums.map(valuesOf))).toEqual(sums.map((_, run) => [1 + 10 * run, 2 + 20 * run]));
  });

  test.each([
    ["int64", 7, "gpu-buffer"],
    ["float16", 10, "gpu-buffer"],
    ["bool", 9, "gpu-buffer"],
    ["int4", 22, "cpu"],
  ])("of %s is as on the CPU", async (type, code, location) => {
    const [file, x] = [cast("int32", type, code), new Tensor("int32", [-1, 0, 7])];
    const { y } = await (await open(file, IN_BUFFERS)).run({ x });
    expect(y.location).toBe(location);
    expect(await y.getData()).toEqual((await (await InferenceSession.create(file)).run({ x })).y.data);
  });
});

describe("a caller's buffer", () => {
  const dims = [1, 2];

  test("is read and written in place", async () => {
    const session = await open(arithmetic);
    const [feed, sum] = [bufferOf([3, 4]), bufferOf([0, 0])].map((buffer) => Tensor.fromGpuBuffer(buffer, { dims }));
    expect(await session.run({ a: feed, b }, { sum })).toSatisfy((outputs) => outputs.sum === sum && !outputs.negated);
    expect(await valuesOf((await session.run({ a: sum, b })).sum)).toEqual([23, 44]);
  });

  test("may be an earlier output, which is also fed", async () => {
    const session = await open(arithmetic, IN_BUFFERS);
    const [{ sum }, negated] = [await session.run({ a, b }), pair(0, 0)];
    await session.run({ a: sum, b }, { sum, negated });
    expect([await valuesOf(sum), [...negated.data]]).toEqual([
      [21, 42],
      [-11, -22],
    ]);
  });

  test("that does not fit is refused, unless it can be downloaded", async () => {
    const session = await open(arithmetic);
    const sealed = bufferOf([3, 4], GPUBufferUsage.STORAGE);
    const run = (options) => session.run({ a: Tensor.fromGpuBuffer(sealed, { dims, ...options }), b });
    expect(await failure(() => run({}))).toMatch(/^InvalidArgument: input "a".*COPY_SRC/);
    expect(await valuesOf((await run({ download: async () => Float32Array.of(3, 4) })).sum)).toEqual([13, 24]);
    const sum = Tensor.fromGpuBuffer(bufferOf([0, 0, 0]), { dims: [1, 3] });
    expect(await failure(() => session.run({ a, b }, { sum }))).toMatch(/^InvalidShape: output "sum"/);
  });
});

test("a decoder's caches never leave the GPU, and a token is one submit", async () => {
  const options = { preferredOutputLocation: { keys: "gpu-buffer", values: "gpu-buffer" } } as const;
  const [onGpu, onCpu] = [await open(attender, options), await InferenceSession.create(attender)].map((session) => {
    const empty = new Tensor("float32", [], [1, 2, 0, 8]);
    let last: InferenceSession.ReturnType = { keys: empty, values: empty };
    return async (step: number) => {
      const token = new Tensor(
        Float32Array.from({ length: 16 }, (_, i) => Math.sin(i * i + step)),
        [1, 2, 1, 8],
      );
      const { keys, values } = last;
      last = await session.run({ token, pastKeys: keys, pastValues: values });
      // As transformers.js does.
      for (const past of [keys, values]) if (past.location === "gpu-buffer") past.dispose();
      return last;
    };
  });
  for (let step = 0; step < 12; step++) await Promise.all([onGpu(step), onCpu(step)]);

  const [uploads, reads] = [vi.spyOn(GPUQueue.prototype, "writeBuffer"), vi.spyOn(GPUBuffer.prototype, "mapAsync")];
  onTestFinished(() => void vi.restoreAllMocks());
  const trafficAt = async (step: number) => {
    await onCpu(step);
    vi.clearAllMocks();
    expect(await countCalls(() => onGpu(step))).toMatchObject({ submits: 1, shaders: 0, bindGroups: 0, buffers: 0 });
    return { up: uploads.mock.calls.map((call) => call[4]), down: reads.mock.calls.map((call) => call[2]) };
  };
  // A cache would make it grow.
  expect(await trafficAt(12)).toEqual(await trafficAt(13));

  const [actual, expected] = [await onGpu(14), await onCpu(14)];
  expect(await valuesOf(actual.y)).toEqual([...expected.y.data].map((value) => expect.closeTo(value, 4)));
  expect(await actual.keys.getData()).toEqual(expected.keys.data);
});
