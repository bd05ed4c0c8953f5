import { tensor } from "@kernlet/tensor-types";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { planArena } from "../src/lower/plan-arena.ts";
import { compilePortably, expectClose, GraphBuilder, kernelsOf, random, run, TARGETS } from "./build-graph.ts";

const IMAGE = random("float32", [1, 5, 6, 7], 0);
const VALID = { padding: "valid", strides: [1, 1] };
const weights = (g, shape) => g.constant(random("float32", shape, g.values.length));
const pointwise = (g, x, options = {}) =>
  g.op("conv2d", [x, weights(g, [7, 1, 1, 7]), weights(g, [7])], { ...VALID, ...options });
const padded = (g, x, ...filler) => g.op("pad", [x, g.ints([0, 0, 1, 1, 2, 0, 0, 0], [4, 2]), ...filler]);
const depthwise = (g, x) => g.op("depthwiseConv2d", [x, weights(g, [1, 3, 3, 7])], VALID);

/** Builds a graph on one input, checks that optimising keeps its results, and returns the optimised kernels. */
function optimized(build, input = IMAGE, target = TARGETS[0]) {
  const g = new GraphBuilder();
  const graph = g.graph([build(g, g.input(input))].flat());
  const [plain, fast] = [false, true].map((optimize) => run(graph, [input], { optimize, target }));
  for (const [i, want] of plain.entries()) expectClose(fast[i], want);
  return kernelsOf(graph);
}

describe("repeated layers", () => {
  test.each(TARGETS)("that differ in one thing do not share a kernel on %j", (target) => {
    const layers = (g, x) => {
      const window = (operator, shape, options, ...bias) => g.op(operator, [x, weights(g, shape), ...bias], options);
      const geometries = [{}, { strides: [2, 1] }, { strides: [1, 2] }, { dilations: [1, 2] }, { padding: "same" }];
      const edges = [
        [1, 0],
        [0, 1],
      ].map((sides) => ({ padding: [sides, sides] }));
      return [
        ...[...geometries, ...edges, { activation: "relu" }, { activation: "relu1" }].flatMap((options) => [
          window("conv2d", [7, 2, 2, 7], options),
          window("conv2d", [7, 2, 2, 7], options, weights(g, [7])),
          window("depthwiseConv2d", [1, 2, 2, 7], options),
        ]),
        ...[0.1, 0.2].map((alpha) => g.op("leakyRelu", [pointwise(g, x)], { alpha })),
        ...[[7], [6, 1], []].flatMap((shape) => [
          g.op("subtract", [x, weights(g, shape)]),
          g.op("subtract", [weights(g, shape), x]),
        ]),
      ];
    };
    optimized(layers, IMAGE, target);
  });

  test("that are equal are built once", () => {
    const g = new GraphBuilder();
    const graph = g.graph([depthwise(g, padded(g, g.input(IMAGE))), depthwise(g, padded(g, g.inputs[0]))]);
    const built = [];
    compilePortably(graph, { newCode: () => ({ add: ({ name }) => `${built.push(name)}`, finish: () => null }) });
    expect(built).toEqual(["depthwise"]);
  });
});

describe("fusion", () => {
  test("makes one kernel of a chain of maps", () => {
    expect(optimized((g, x) => g.op("multiply", [g.op("sigmoid", [g.op("add", [x, weights(g, [7])])]), x]))).toEqual([
      "map",
    ]);
  });

  test("makes a residual add and a swish the epilogue of a convolution", () => {
    const build = (g, x) => {
      const sum = g.op("add", [pointwise(g, x), x]);
      return g.op("multiply", [sum, g.op("sigmoid", [sum])]);
    };
    expect(optimized(build)).toEqual(["matmul"]);
  });

  test("lets kernels write straight into a concatenation, through a reshape", () => {
    const build = (g, x) =>
      g.op(
        "concat",
        [0, 1].map(() => g.op("reshape", [pointwise(g, x), g.ints([30, 7])])),
        { axis: 1 },
      );
    expect(optimized(build)).toEqual(["matmul", "matmul"]);
  });

  test("keeps a result that is also an output", () => {
    const build = (g, x) => {
      const linear = pointwise(g, x);
      return [linear, g.op("relu", [linear])];
    };
    expect(optimized(build)).toEqual(["matmul", "map"]);
  });

  test.each([
    ["wrap", undefined],
    ["saturate", { scale: 0.5, zeroPoint: 3 }],
  ])("lets int8 results %s between fused maps", (_, quantization) => {
    const build = (g, x) => g.op("cast", [g.op("add", [x, x])], {}, { dtype: "int32", shape: [] });
    expect(optimized(build, random("int8", [50], 1, { quantization }))).toEqual(["map"]);
  });
});

describe("rewriting", () => {
  test("folds zero padding into a convolution, and no other padding", () => {
    expect(optimized((g, x) => depthwise(g, padded(g, x)))).toEqual(["depthwise"]);
    expect(optimized((g, x) => depthwise(g, padded(g, x, g.constant(tensor("float32", [], [2])))))).toContain("map");
  });

  test("moves a pointwise convolution, but not its activation, before an enlargement", () => {
    const build = (g, x) => {
      const large = g.op(
        "resizeBilinear",
        [x, g.ints([9, 13])],
        { halfPixelCenters: true },
        { ...IMAGE, shape: [1, 9, 13, 7] },
      );
      return pointwise(g, large, { activation: "relu" });
    };
    expect(optimized(build)).toEqual(["matmul", "interpolate", "interpolate"]);
  });

  test.each([0, 1])("splits a pointwise convolution of a join whose part %i is enlarged", (position) => {
    const build = (g, x) => {
      const small = g.op("maxPool2d", [x], { window: [3, 3], strides: [2, 2] }, { ...IMAGE, shape: [1, 2, 2, 7] });
      const large = g.op("resizeBilinear", [small, g.ints([5, 6])], {}, IMAGE);
      const joined = g.op("concat", [x].toSpliced(position, 0, large), { axis: 3 });
      return g.op("conv2d", [joined, weights(g, [9, 1, 1, 14]), weights(g, [9])], { ...VALID, activation: "relu" });
    };
    expect(optimized(build).sort()).toEqual(["interpolate", "interpolate", "matmul", "matmul", "pool"]);
  });

  test("keeps a long map apart from a kernel that gives one value at a time", () => {
    const build = (g, x) => g.op("sigmoid", [g.op("conv2d", [x, weights(g, [1, 1, 1, 7])], VALID)]);
    expect(optimized(build, random("float32", [1, 40, 40, 7], 0))).toEqual(["matmul", "map"]);
    expect(optimized(build)).toEqual(["matmul"]);
  });

  test("computes constants while compiling, and drops what no output needs", () => {
    const build = (g, x) => {
      pointwise(g, x);
      return g.op("add", [x, g.op("softmax", [weights(g, [7])])]);
    };
    expect(optimized(build)).toEqual(["map"]);
  });
});

const BLOCKS = [
  (g, x) => pointwise(g, x, { activation: "relu1" }),
  (g, x) => depthwise(g, padded(g, x)),
  (g, x) => g.op("maxPool2d", [x], { padding: "same", window: [2, 3] }),
  (g, x) => g.op("softmax", [x]),
  (g, x) => g.op("hardSwish", [x]),
  (g, x) => g.op("prelu", [x, weights(g, [7])]),
  (g, x) => g.op("subtract", [weights(g, [6, 1]), x]),
  (g, x, y) => g.op("add", [x, y]),
  (g, x, y) => g.op("multiply", [x, g.op("mean", [y, g.ints([1, 2])], { keepDims: true })]),
  (g, x) => g.op("reshape", [g.op("transpose", [x, g.ints([0, 3, 1, 2])]), g.ints(IMAGE.shape)]),
  (g, x, y) =>
    g.op("stridedSlice", [
      g.op("concat", [x, y], { axis: 3 }),
      g.ints([0, 0, 0, 1]),
      g.ints([1, 5, 6, 14]),
      g.ints([1, 1, 1, 2]),
    ]),
];

test("random graphs give the same results with and without optimising", () => {
  const step = fc.tuple(fc.constantFrom(...BLOCKS), fc.nat(1), fc.nat(5), fc.nat(7));
  const property = fc.property(
    fc.array(step, { minLength: 2, maxLength: 9 }),
    fc.constantFrom(...TARGETS),
    (steps, target) => {
      const build = (g, x) => {
        const made = [x];
        const earlier = (distance) => made[Math.max(0, made.length - 1 - distance)];
        for (const [block, first, second] of steps) made.push(block(g, earlier(first), earlier(second)));
        return made.filter((_, i) => i === steps.length || steps[i][3] === 0);
      };
      optimized(build, IMAGE, target);
    },
  );
  fc.assert(property, { numRuns: 80 });
});

describe("the arena", () => {
  const lifetime = fc
    .tuple(fc.nat(300), fc.nat(20), fc.nat(6))
    .map(([bytes, first, span]) => ({ bytes, first, last: first + span }));

  test.each([0, 1000])("keeps buffers apart while they are in use, beside %i others", (others) => {
    const later = Array.from({ length: others }, (_, i) => ({ bytes: 1, first: 100 + i, last: 100 + i }));
    const property = fc.property(fc.array(lifetime, { maxLength: 40, size: "max" }), (buffers) => {
      const { offsets, bytes } = planArena([...buffers, ...later], 16);
      const clashes = (a, i) =>
        buffers.some(
          (b, j) =>
            i < j &&
            a.bytes * b.bytes > 0 &&
            a.first <= b.last &&
            b.first <= a.last &&
            offsets[i] < offsets[j] + b.bytes &&
            offsets[j] < offsets[i] + a.bytes,
        );
      expect(buffers.filter(clashes)).toEqual([]);
      expect(buffers.every((buffer, i) => offsets[i] % 16 === 0 && offsets[i] + buffer.bytes <= bytes)).toBe(true);
    });
    fc.assert(property);
  });

  test("of a chain of 10,000 operators holds a few tensors, and its kernels share their code", () => {
    const g = new GraphBuilder();
    const input = random("float32", [2, 8], 1);
    let x = g.input(input);
    const identity = g.constant(
      tensor(
        "float32",
        [8, 8],
        Array.from({ length: 64 }, (_, i) => Number(i % 9 === 0)),
      ),
    );
    for (let i = 0; i < 5000; i++) x = g.op("relu6", [g.op("fullyConnected", [x, identity])]);
    const [{ arenaBytes, code, constants }] = compilePortably(g.graph([x])).functions[0].instructions;
    expect([arenaBytes <= 256, code.length < 5000, constants.length]).toEqual([true, true, 1]);
  });
});
