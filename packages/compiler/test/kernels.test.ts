import { integerRange } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { expectClose, GraphBuilder, kernelsOf, random, run, TARGETS } from "./build-graph.ts";
import { convolveSlowly, slideSlowly } from "./slow-windows.ts";

const upTo = (max, min = 1) => fc.integer({ min, max });
const pair = (item) => fc.tuple(item, item);
const common = { target: fc.constantFrom(...TARGETS), seed: fc.nat(1000), batches: upTo(2) };
const windows = {
  ...common,
  size: fc.tuple(upTo(6), upTo(21)),
  taps: fc.tuple(upTo(3), fc.constantFrom(1, 2, 3, 3, 4, 5, 11)),
  options: fc.record({ strides: pair(upTo(3)), dilations: pair(upTo(2)), padding: pair(pair(upTo(3, 0))) }),
};
const UNPADDED = {
  strides: [1, 1],
  padding: [
    [0, 0],
    [0, 0],
  ],
};

function check(arbitraries, numRuns, body) {
  fc.assert(fc.property(fc.record(arbitraries), body), { numRuns });
}

function graphOf(operator, input, weights, options, output, constant = true) {
  const g = new GraphBuilder();
  const inputs = [g.input(input), ...weights.map((one) => (constant ? g.constant(one) : g.input(one)))];
  return [g.graph([g.op(operator, inputs, options, output)]), constant ? [input] : [input, ...weights]];
}

/** Checks a convolution of the given types against plain loops. */
function checkConvolution(operator, kind, inputShape, filterShape, options, { target, seed, constant, zeros = 0 }) {
  const isDepthwise = operator === "depthwiseConv2d";
  const isQuantized = kind.endsWith("int8");
  const zeroPoint = kind === "uint8" ? 100 + (seed % 50) : (seed % 256) - 128;
  const input = random(isQuantized ? kind : "float32", inputShape, seed, {
    quantization: isQuantized ? { scale: 1, zeroPoint } : undefined,
  });
  const quantization =
    kind === "float32" ? undefined : { scale: 1, zeroPoint: kind === "uint8" ? 90 + (seed % 70) : 0 };
  const filter = random(kind === "hybrid" ? "int8" : kind, filterShape, seed + 1, { quantization, zeros });
  const bias = random(isQuantized ? "int32" : "float32", [filterShape[isDepthwise ? 3 : 0]], seed + 2);
  const want = convolveSlowly(input, filter, bias, options, isDepthwise);
  const scale = 301;
  const output = isQuantized ? { ...input, quantization: { scale, zeroPoint } } : input;
  const [graph, inputs] = graphOf(operator, input, [filter, bias], options, output, constant);
  const [got] = run(graph, inputs, { target });
  if (isQuantized) {
    const [least, most] = integerRange(kind);
    expectClose(
      got,
      { ...want, data: want.data.map((sum) => Math.min(Math.max(sum / scale + zeroPoint, least), most)) },
      0.501,
    );
  } else expectClose(got, want, kind === "hybrid" ? 0.1 : undefined);
  return kernelsOf(graph, { target });
}

describe.each(["float32", "int8", "uint8", "hybrid"])("%s", (kind) => {
  test("convolution matches plain loops", () => {
    const own = {
      channels: upTo(9),
      outputs: upTo(35),
      groups: fc.constantFrom(1, 1, 1, 2),
      constant: fc.constantFrom(true, true, false),
    };
    check({ ...windows, ...own }, 80, ({ batches, size, taps, channels, outputs, groups, options, ...rest }) => {
      checkConvolution(
        "conv2d",
        kind,
        [batches, ...size, channels * groups],
        [outputs * groups, ...taps, channels],
        options,
        rest,
      );
    });
  });

  test("depthwise convolution matches plain loops", () => {
    const own = {
      channels: upTo(19),
      multiplier: fc.constantFrom(1, 1, 1, 2),
      constant: fc.constantFrom(true, true, false),
    };
    check({ ...windows, ...own }, 80, ({ batches, size, taps, channels, multiplier, options, ...rest }) => {
      checkConvolution(
        "depthwiseConv2d",
        kind,
        [batches, ...size, channels],
        [1, ...taps, channels * multiplier],
        options,
        rest,
      );
    });
  });

  test("pointwise convolution matches plain loops, however many weights are zero", () => {
    const own = { rows: upTo(70), channels: upTo(70), outputs: upTo(40), zeros: fc.constantFrom(0, 0.8, 0.99, 1) };
    const used = new Set();
    check({ ...common, ...own }, 80, ({ rows, channels, outputs, ...rest }) => {
      for (const name of checkConvolution(
        "conv2d",
        kind,
        [1, 1, rows, channels],
        [outputs, 1, 1, channels],
        UNPADDED,
        rest,
      ))
        used.add(name);
    });
    expect(used.has("sparse")).toBe(kind === "float32");
  });
});

test("Winograd convolution matches plain loops", () => {
  const own = {
    size: pair(upTo(19, 6)),
    channels: upTo(38, 29),
    outputs: upTo(38, 29),
    padding: pair(pair(upTo(2, 0))),
  };
  let uses = 0;
  check({ ...common, ...own }, 30, ({ batches, size, channels, outputs, padding, ...rest }) => {
    const kernels = checkConvolution(
      "conv2d",
      "float32",
      [batches, ...size, channels],
      [outputs, 3, 3, channels],
      { strides: [1, 1], padding },
      rest,
    );
    if (kernels.includes("winogradOut")) uses++;
  });
  expect(uses).toBeGreaterThan(10);
});

test("Winograd convolution along one axis matches plain loops", () => {
  const own = {
    size: pair(upTo(26, 16)),
    taps: pair(fc.oneof(upTo(5), upTo(14))),
    strides: pair(fc.constantFrom(1, 1, 1, 2)),
    channels: upTo(42, 33),
    outputs: upTo(42, 33),
    padding: pair(pair(upTo(3, 0))),
  };
  let uses = 0;
  check({ ...common, ...own }, 24, ({ batches, size, taps, strides, channels, outputs, padding, ...rest }) => {
    const shapes = [
      [Math.min(batches, 2), ...size, channels],
      [outputs, ...taps, channels],
    ];
    if (checkConvolution("conv2d", "float32", ...shapes, { strides, padding }, rest).includes("winogradLineOut"))
      uses++;
  });
  expect(uses).toBeGreaterThan(6);
});

test.each(TARGETS)("a large hybrid product stays within 8-bit rounding of the float one, on %o", (target) => {
  const input = random("float32", [1, 1, 67, 130], 1);
  const weights = random("int8", [131, 1, 1, 130], 2, { quantization: { scale: 1, zeroPoint: 0 } });
  const [graph] = graphOf("fullyConnected", input, [{ ...weights, shape: [131, 130] }], { keepDims: true }, input);
  // Each of 130 inputs is off by at most 1/254, at random, and meets a weight of about 74.
  expectClose(
    run(graph, [input], { target })[0],
    convolveSlowly(input, weights, undefined, UNPADDED),
    target.byteDot ? 10 : 0.1,
  );
});

test("pooling matches plain loops", () => {
  check(
    { ...windows, channels: upTo(9), isMax: fc.boolean() },
    80,
    ({ batches, size, taps, channels, isMax, options, target, seed }) => {
      const input = random("float32", [batches, ...size, channels], seed);
      const padding = options.padding.map((edges, axis) => edges.map((edge) => Math.min(edge, taps[axis] - 1)));
      const own = { strides: options.strides, padding, window: taps };
      const want = slideSlowly(input, taps, channels, own, (inside, channel) => {
        const values = inside.map(([, start]) => input.data[start + channel]);
        return isMax ? Math.max(...values) : values.reduce((a, b) => a + b) / values.length;
      });
      expectClose(run(...graphOf(isMax ? "maxPool2d" : "averagePool2d", input, [], own, input), { target })[0], want);
    },
  );
});

test("stacked matrix products match plain loops", () => {
  const own = {
    m: upTo(15),
    k: upTo(9, 0),
    n: upTo(35),
    transposeA: fc.boolean(),
    transposeB: fc.boolean(),
    shared: fc.boolean(),
    constant: fc.boolean(),
  };
  check({ ...common, ...own }, 100, ({ batches, m, k, n, transposeA, transposeB, shared, constant, target, seed }) => {
    const a = random("float32", [batches, ...(transposeA ? [k, m] : [m, k])], seed);
    const b = random("float32", [shared ? 1 : batches, ...(transposeB ? [n, k] : [k, n])], seed + 1);
    const data = Array.from({ length: batches * m * n }, (_, at) => {
      const [batch, row, column] = [Math.floor(at / m / n), Math.floor(at / n) % m, at % n];
      let sum = 0;
      for (let i = 0; i < k; i++) {
        const left = a.data[batch * m * k + (transposeA ? i * m + row : row * k + i)];
        sum += left * b.data[(shared ? 0 : batch * k * n) + (transposeB ? column * k + i : i * n + column)];
      }
      return sum;
    });
    const [got] = run(...graphOf("matmul", a, [b], { transposeA, transposeB }, a, constant), { target });
    expectClose(got, { shape: [batches, m, n], data });
  });
});

test("transposed convolution is the adjoint of convolution", () => {
  check(
    { ...windows, channels: upTo(6), outputs: upTo(6) },
    50,
    ({ batches, size, taps, channels, outputs, options, target, seed }) => {
      const own = { strides: options.strides, padding: options.padding };
      const image = random("float32", [batches, ...size, outputs], seed);
      const forward = random("float32", [channels, ...taps, outputs], seed + 1);
      const convolved = convolveSlowly(image, forward, undefined, own);
      const input = random("float32", convolved.shape, seed + 2);
      const g = new GraphBuilder();
      const filter = g.op("transpose", [g.constant(forward), g.ints([3, 1, 2, 0])]);
      const [spread] = run(
        g.graph([g.op("transposeConv2d", [g.input(input), filter, undefined, g.ints(image.shape)], own)]),
        [input],
        { target },
      );
      const dot = (a, b) => a.data.reduce((sum, x, i) => sum + x * b.data[i], 0);
      expect(dot(spread, image)).toBeCloseTo(dot(input, convolved), 3);
    },
  );
});

test("means over any axes match plain loops", () => {
  const axis = fc.tuple(fc.constantFrom(1, 2, 3, 4, 5, 17, 35), fc.boolean());
  check({ ...common, axes: fc.array(axis, { minLength: 1, maxLength: 3 }) }, 80, ({ axes, target, seed }) => {
    const input = random(
      "float32",
      axes.map(([size]) => size),
      seed,
    );
    const shape = axes.map(([size, isReduced]) => (isReduced ? 1 : size));
    const data = new Array(shape.reduce((a, b) => a * b)).fill(0);
    input.data.forEach((x, at) => {
      const coordinates = input.shape.map(
        (size, i) => Math.floor(at / input.shape.slice(i + 1).reduce((a, b) => a * b, 1)) % size,
      );
      data[coordinates.reduce((sum, c, i) => sum * shape[i] + (c % shape[i]), 0)] +=
        (x * data.length) / input.data.length;
    });
    const g = new GraphBuilder();
    const reduced = g.ints([...axes.keys()].filter((i) => axes[i][1]));
    expectClose(run(g.graph([g.op("mean", [g.input(input), reduced], { keepDims: true })]), [input], { target })[0], {
      shape,
      data,
    });
  });
});

test.each([1, 3, 4, 4095, 4096, 4097, 12289])("a map of %i elements writes each of them", (length) => {
  const input = random("float32", [length], length);
  const g = new GraphBuilder();
  const want = { shape: [length], data: input.data.map(Math.tanh) };
  expectClose(run(g.graph([g.op("tanh", [g.input(input)])]), [input])[0], want, 3e-7);
});
