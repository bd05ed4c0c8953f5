import { countCalls } from "@kernlet/conformance";
import { tensor, zeros } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { load } from "../../compiler/test/build-graph.ts";
import { graphOfBlock, ITEMS, randomBlock } from "../../compiler/test/random-flow.ts";
import {
  check,
  expectAsOnCpu,
  expectClose,
  GraphBuilder,
  graphOf,
  loadOnGpu,
  ownDevice,
  random,
  samples,
  useDawn,
} from "./gpu.ts";

useDawn();

const NOTHING_NEW = { submits: 1, shaders: 0, bindGroups: 0, buffers: 0 };
const floats = (shape, name = "x") => ({ dtype: "float32", shape, name });
const twice = (g, x) => g.op("add", [x, x], {}, floats([-1], "y"));

test("a warm run makes one submit and creates nothing, at any length that it has room for", async () => {
  const weights = random("float32", [8, 8], 1);
  const graph = graphOf([floats([-1, 8])], (g, x) =>
    g.op("sum", [g.op("matmul", [x, g.constant(weights)]), g.ints(1)]),
  );
  const model = await loadOnGpu(graph);
  await model.run([random("float32", [5000, 8], 0)]);
  for (const length of [5000, 2, 77, 4999]) {
    const counts = await countCalls(() => expectAsOnCpu(model, graph, [random("float32", [length, 8], length)]));
    expect(counts).toMatchObject(NOTHING_NEW);
  }
});

test("layers that differ only in their sizes share a shader", async () => {
  const sizes = [32, 40, 48, 56];
  const graph = graphOf([floats([1, 32])], (g, x) =>
    sizes.slice(1).reduce((y, size, i) => g.op("matmul", [y, g.constant(random("float32", [sizes[i], size], i))]), x),
  );
  const work = async () => expectAsOnCpu(await loadOnGpu(graph), graph, [random("float32", [1, 32], 9)]);
  expect(await countCalls(work)).toMatchObject({ shaders: 1, dispatches: 3 });
});

test("runs that are called together read their inputs at once, and answer in order", async () => {
  const model = await loadOnGpu(graphOf([floats([-1])], twice));
  for (const length of [3, 20000]) {
    const x = new Float32Array(new SharedArrayBuffer(4 * length));
    const runs = [1, 2, 3].map((value) => model.run([x.fill(value)]));
    expect((await Promise.all(runs)).map(({ y }) => y.data.at(-1))).toEqual([2, 4, 6]);
  }
});

test("a step that WGSL cannot express runs on the CPU, between the GPU's", async () => {
  const to = (g, x, dtype) => g.op("cast", [x], {}, { dtype });
  const steps = await check([random("float32", [4, 6], 1)], (g, x) => {
    const wide = to(g, g.op("sum", [x, g.ints(1)]), "float64");
    return g.op("sum", [to(g, g.op("multiply", [wide, wide]), "float32"), g.ints(0)]);
  });
  expect(steps.map((step) => step.split(" ")[0])).toEqual(["webgpu", "cpu", "webgpu"]);
});

test("branches and loops agree with the CPU", () => {
  const property = fc.asyncProperty(randomBlock, async (block) => {
    const graph = graphOfBlock(block, 5);
    const inputs = graph.subgraphs[0].inputs.map((at, i) => {
      const { dtype, shape } = graph.subgraphs[0].values[at];
      return random(dtype, shape, i + ITEMS);
    });
    await expectAsOnCpu(await loadOnGpu(graph), graph, inputs);
  });
  return fc.assert(property, { ...samples(3), endOnFailure: true });
});

describe("where a binding is small,", () => {
  test("weights are split", async () => {
    const gpuDevice = await ownDevice({ bindingBytes: 4096 });
    const [weights, indices] = [random("float32", [70, 36], 1), tensor("int32", [3], [69, 28, 0])];
    const build = (g, x, at) => [g.op("matmul", [x, g.constant(weights)]), g.op("gather", [g.constant(weights), at])];
    const steps = await check([random("float32", [2, 70], 2), indices], build, { gpuDevice });
    expect(steps.join()).not.toContain("cpu");
  });

  test("steps on larger tensors run on the CPU", async () => {
    const gpuDevice = await ownDevice({ bindingBytes: 4096 });
    const build = (g, x) => g.op("sum", [g.op("matmul", [x, g.constant(random("float32", [4, 80], 1))]), g.ints(1)]);
    expect(await check([random("float32", [40, 4], 2)], build, { gpuDevice })).toEqual(["cpu matmul", "cpu reduce"]);
  });
});

describe("a GPUBuffer", () => {
  const bufferOn = ({ gpuDevice }, size, usage = GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST) =>
    gpuDevice.createBuffer({ size, usage });

  test("can be an input, the place of an output, and what a kept output is seen as", async () => {
    const graph = graphOf([floats([3])], twice);
    const [model, other] = [await loadOnGpu(graph), await loadOnGpu(graph)];
    const [first, second] = [bufferOn(model, 12), bufferOn(model, 16)];
    model.gpuDevice.queue.writeBuffer(first, 0, Float32Array.of(1, 2, 3));
    const { y } = await model.run({ x: { ...floats([3]), gpuBuffer: first } }, { out: { y: second } });
    expect(y).toEqual({ dtype: "float32", shape: [3], gpuBuffer: second });
    const { y: kept } = await model.run({ x: y }, { keep: ["y"] });
    expect([...(await kept.read()).data]).toEqual([4, 8, 12]);
    const { y: last } = await other.run({ x: { ...floats([3]), gpuBuffer: kept.gpuBuffer } });
    expect([...last.data]).toEqual([8, 16, 24]);
  });

  test("is refused if it is too small, lacks a usage, or has been destroyed", async () => {
    const model = await loadOnGpu(graphOf([floats([3])], twice));
    const given = (gpuBuffer) => model.run({ x: { ...floats([3]), gpuBuffer } });
    const x = Float32Array.of(1, 2, 3);
    await expect(given(bufferOn(model, 8))).rejects.toMatchObject({ code: "InvalidShape" });
    await expect(given(bufferOn(model, 12, GPUBufferUsage.STORAGE))).rejects.toThrow("COPY_SRC");
    await expect(model.run({ x }, { out: { y: bufferOn(model, 8) } })).rejects.toMatchObject({ code: "InvalidShape" });
    const destroyed = bufferOn(model, 12);
    destroyed.destroy();
    await expect(given(destroyed)).rejects.toMatchObject({ code: "DeviceFailed" });
    expect([...(await model.run({ x })).y.data]).toEqual([2, 4, 6]);
  });
});

describe("a decoder's cache", () => {
  const CACHE = { dtype: "float32", shape: [1, 2, -1, 8] };
  const rows = (length, seed) => random("float32", [1, 2, length, 8], seed);
  const EMPTY = { keys: zeros("float32", [1, 2, 0, 8]), values: zeros("float32", [1, 2, 0, 8]) };
  const g = new GraphBuilder();
  const [x, ...past] = ["x", "pastKeys", "pastValues"].map((name) => g.input({ name, ...CACHE }));
  const outputs = ["y", "keys", "values"].map((name) => g.value({ name, ...CACHE }));
  g.node("attention", [x, x, x, undefined, ...past], outputs, { after: 0 });
  const graph = g.graph(outputs);

  test("stays on the GPU, keeps each of its lengths, and takes new buffers only when it is full", async () => {
    const [model, plain] = [await loadOnGpu(graph), load(graph, { optimize: false })];
    const history = [[EMPTY, EMPTY]];
    const step = async (x, [kept, copied]) => {
      const got = await model.run([x, kept.keys, kept.values], { keep: ["keys", "values"] });
      const want = plain.runSync([x, copied.keys, copied.values]);
      expectClose(got.y, want.y);
      history.push([got, want]);
    };
    await step(rows(5, 0), history[0]);
    const counts = [];
    for (let token = 1; token <= 150; token++)
      counts.push(await countCalls(() => step(rows(1, token), history.at(-1))));
    expect(counts.slice(2).filter(({ submits, shaders }) => submits > 1 || shaders > 0)).toEqual([]);
    expect(counts.filter(({ buffers, bindGroups }) => buffers + bindGroups > 0).length).toBeLessThan(8);

    await step(rows(1, 999), history[40]);
    for (const [got, want] of history.slice(1)) expectClose(await got.keys.read(), want.keys);
  });
});
