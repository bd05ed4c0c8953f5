import { tensor } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { attendSlowly } from "../../compiler/test/slow-attention.ts";
import { check, expectClose, GraphBuilder, loadOnGpu, ownDevice, random, samples, useDawn } from "./gpu.ts";

useDawn();

const upTo = (max, min = 1) => fc.integer({ min, max });
const pair = (item) => fc.tuple(item, item);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
/** Around a vector, a tile, and the depths at which sums are sliced. */
const edge = fc.constantFrom(1, 3, 4, 5, 8, 12, 31, 32, 33, 64, 132);
const windows = {
  size: fc.tuple(upTo(2), upTo(7), upTo(13)),
  taps: fc.tuple(upTo(3), fc.constantFrom(1, 2, 3, 8)),
  options: fc.record({ strides: pair(upTo(2)), dilations: pair(upTo(2)), padding: pair(pair(upTo(3, 0))) }),
};

function property(arbitraries, count, body) {
  const onGpuAlone = async (sample) => {
    expect((await body(sample)).filter((step) => /^cpu/.test(step))).toEqual([]);
  };
  return fc.assert(fc.asyncProperty(fc.record(arbitraries), onGpuAlone), { ...samples(count), endOnFailure: true });
}

function checkConvolution(operator, kind, inputShape, filterShape, options) {
  const isQuantized = kind !== "float32";
  const quantized = (scale, zeroPoint) => ({ quantization: isQuantized ? { scale, zeroPoint } : undefined });
  const input = random(kind, inputShape, 1, quantized(1, 17));
  const filter = random(kind, filterShape, 2, quantized(1, kind === "uint8" ? 120 : 0));
  const bias = random(isQuantized ? "int32" : kind, [filterShape[operator === "conv2d" ? 0 : 3]], 3);
  const output = { dtype: kind, ...quantized(901, 40) };
  return check([input], (g, x) => g.op(operator, [x, g.constant(filter), g.constant(bias)], options, output));
}

describe.each([
  ["float32", 4],
  ["int8", 2],
  ["uint8", 1],
])("in %s,", (kind, count) => {
  test("convolutions agree with the CPU", () =>
    property({ ...windows, channels: edge, outputs: edge, groups: fc.constantFrom(1, 1, 2) }, count, (own) =>
      checkConvolution(
        "conv2d",
        kind,
        [...own.size, own.channels * own.groups],
        [own.outputs * own.groups, ...own.taps, own.channels],
        own.options,
      ),
    ));

  test("depthwise convolutions agree with the CPU", () =>
    property({ ...windows, channels: edge }, count, ({ size, taps, channels, options }) =>
      checkConvolution("depthwiseConv2d", kind, [...size, channels], [1, ...taps, channels], options),
    ));
});

test("matrix products agree with the CPU", () => {
  const flags = fc.record({ transposeA: fc.boolean(), transposeB: fc.boolean() });
  const own = { m: edge, k: edge, n: edge, stack: upTo(2), flags, isConstant: fc.boolean(), isOpen: fc.boolean() };
  return property(own, 6, ({ m, k, n, stack, flags, isConstant, isOpen }) => {
    const a = random("float32", [2, ...(flags.transposeA ? [k, m] : [m, k])], 1);
    const b = random("float32", [stack, ...(flags.transposeB ? [n, k] : [k, n])], 2);
    const inputs = isConstant ? [a] : [a, b];
    const types = inputs.map((input) => ({ ...input, shape: isOpen ? [-1, -1, -1] : input.shape }));
    return check(inputs, (g, x, y) => g.op("matmul", [x, y ?? g.constant(b)], flags), { types });
  });
});

test("products with packed weights agree with the CPU", () => {
  const form = fc.record({
    bits: fc.constantFrom(2, 4, 8),
    blockSize: fc.constantFrom(16, 32, 48),
    depth: fc.constantFrom(1, 31, 32, 33, 300),
    columns: edge,
  });
  return property({ form, rows: upTo(9), hasZeros: fc.boolean() }, 3, ({ form, rows, hasZeros }) => {
    const { bits, blockSize, depth, columns } = form;
    const blocks = Math.ceil(depth / blockSize);
    const parts = [
      random("uint8", [columns, blocks, (blockSize * bits) / 8], 1),
      random("float32", [columns, blocks], 2),
      hasZeros ? random("uint8", [columns, Math.ceil((blocks * bits) / 8)], 3) : undefined,
    ];
    const build = (g, x) => g.op("matmulBlocks", [x, ...parts.map((part) => part && g.constant(part))], form);
    return check([random("float32", [rows, depth], 4)], build);
  });
});

test("rows of a packed table agree with the CPU", async () => {
  const [table, scales] = [random("uint8", [7, 32], 1), random("float32", [7, 2], 2)];
  const options = { bits: 4, blockSize: 32, axis: 0, blockAxis: 1 };
  await check([tensor("int32", [3], [6, 0, 2])], (g, at) =>
    g.op("gatherBlocks", [g.constant(table), at, g.constant(scales)], options, { dtype: "float32" }),
  );
});

test("poolings agree with the CPU", () => {
  const own = { size: pair(upTo(13, 9)), window: pair(fc.constantFrom(2, 3, 9)), channels: edge, isMax: fc.boolean() };
  return property(own, 3, ({ size, window, channels, isMax }) =>
    check([random("float32", [2, ...size, channels], 1)], (g, x) =>
      g.op(isMax ? "maxPool2d" : "averagePool2d", [x], { window, strides: [2, 1], padding: "same" }),
    ),
  );
});

test("reductions agree with the CPU", () => {
  const axes = fc.array(fc.tuple(edge, fc.boolean()), { minLength: 1, maxLength: 3 });
  return property({ axes, operator: fc.constantFrom("mean", "reduceMax") }, 5, ({ axes, operator }) => {
    const input = random(
      "float32",
      axes.map(([size]) => size),
      1,
    );
    return check([input], (g, x) => g.op(operator, [x, g.ints([...axes.keys()].filter((i) => axes[i][1]))]));
  });
});

test("a long reduction takes two passes", async () => {
  const steps = await check([random("float32", [3, 40001], 1)], (g, x) => g.op("mean", [x, g.ints(1)]));
  expect(steps).toEqual(["webgpu reduce", "webgpu reduce"]);
});

test("a depthwise convolution is done by the workgroups of the product that reads it", async () => {
  const [depthwise, pointwise] = [random("float32", [1, 3, 3, 24], 1), random("float32", [10, 1, 1, 24], 2)];
  const steps = await check([random("float32", [1, 9, 11, 24], 3)], (g, x) =>
    g.op("conv2d", [g.op("depthwiseConv2d", [x, g.constant(depthwise)], { padding: "same" }), g.constant(pointwise)]),
  );
  expect(steps).toEqual(["webgpu depthwise_matmul"]);
});

test("kernels that do not depend on each other share a dispatch", async () => {
  const steps = await check([random("float32", [5, 40], 1)], (g, x) => [
    g.op("sum", [x, g.ints(1)]),
    g.op("tanh", [x]),
  ]);
  expect(steps).toHaveLength(1);
});

// The longest does not fit a workgroup's memory, so its one thread has scratch in a buffer.
test.each([12, 420, 1280])("Fourier transforms of %i points agree with the CPU", async (length) => {
  const steps = await check([random("float32", [2, length, 2], 1)], (g, x) => g.op("dft", [x]));
  expect(steps.join()).toContain("webgpu fourier");
});

describe.each([[[]], [["subgroups"]]])("with the features %j,", (features) => {
  test.each([33, 520])("rows of %i are normalized as on the CPU", async (length) => {
    const build = (g, x) => g.op("standardizeLayer", [x, g.constant(random("float32", [length], 2))], { axes: [-1] });
    const steps = await check([random("float32", [3, length], 1)], build, { gpuDevice: await ownDevice({ features }) });
    expect(steps).toEqual(["webgpu standardize"]);
  });

  test("attention agrees with its definition", async () => {
    const gpuDevice = await ownDevice({ features });
    const own = {
      heads: pair(upTo(2)),
      queries: fc.constantFrom(1, 3, 4, 5),
      keys: fc.constantFrom(1, 7, 127, 128, 129, 300),
      sizes: pair(fc.constantFrom(3, 8, 64)),
      has: fc.record({ mask: fc.boolean(), lengths: fc.boolean(), sinks: fc.boolean() }),
      options: fc.record({ softcap: maybe(fc.constant(0.7)), before: maybe(fc.nat(140)), after: maybe(fc.nat(2)) }),
    };
    await property(own, 2, async ({ heads: [groups, members], queries, keys, sizes, has, options }) => {
      const inputs = {
        query: random("float32", [2, groups * members, queries, sizes[0]], 1),
        key: random("float32", [2, groups, keys, sizes[0]], 2),
        value: random("float32", [2, groups, keys, sizes[1]], 3),
        mask: has.mask ? random("float32", [2, 1, queries, keys], 4) : undefined,
        pastKeys: undefined,
        pastValues: undefined,
        starts: tensor("int32", [2], [keys - queries, 3]),
        lengths: has.lengths ? tensor("int32", [2], [keys - 1, Math.min(keys, 3)]) : undefined,
        capacity: undefined,
        sinks: has.sinks ? random("float32", [groups * members], 5) : undefined,
      };
      const g = new GraphBuilder();
      const values = Object.values(inputs).map((own) => own && g.input({ dtype: own.dtype, shape: own.shape }));
      const outputs = [0, 1, 2].map(() => g.value({ dtype: "float32", shape: [-1] }));
      g.node("attention", values, outputs, { ...options, scale: 0.5 });
      const model = await loadOnGpu(g.graph(outputs.slice(0, 1)), { gpuDevice });
      const [got] = Object.values(await model.run(Object.values(inputs).filter(Boolean)));
      expectClose(got, attendSlowly(inputs, { ...options, scale: 0.5 }));
      return [];
    });
  });
});

test("float16 changes results by its rounding where the device has it, and elsewhere not at all", async () => {
  const gpuDevice = await ownDevice({ features: ["shader-f16"] });
  const build = (g, x) => g.op("matmul", [x, g.constant(random("float32", [64, 12], 2))]);
  const run = (tolerance) => check([random("float32", [5, 64], 1)], build, { gpuDevice, float16: true, tolerance });
  await run(0.02);
  if (gpuDevice.features.has("shader-f16")) await expect(run()).rejects.toThrow("is not");
  else await run();
});
