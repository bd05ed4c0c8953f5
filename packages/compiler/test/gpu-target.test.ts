// What operators do for a GPU's target, run here as WebAssembly.
import { portableWasmTarget, WasmModuleBuilder } from "@kernlet/kerngen";
import { legalizeKernel } from "@kernlet/kerngen/gpu";
import { formulaWithoutFloat64 } from "@kernlet/tensor-ops/scheduling";
import { elementCount, tensor } from "@kernlet/tensor-types";
import { describe, expect, test } from "vitest";
import { expectClose, GPU_TARGET, GraphBuilder, random, run } from "./build-graph.ts";

/** Runs a graph with legal kernels, which cannot compute in float64, and tells the most tasks that one of them has. */
function runAsOnGpu(graph, inputs) {
  let tasks = 0;
  const newCode = () => {
    const code = new WasmModuleBuilder(portableWasmTarget);
    const add = (kernel) => {
      if (kernel.name !== "map") tasks = Math.max(tasks, kernel.tasks);
      return code.add(legalizeKernel(kernel));
    };
    return { add, finish: (options) => code.finish(options) };
  };
  const [result] = run(graph, inputs, { target: GPU_TARGET, backend: { formula: formulaWithoutFloat64 }, newCode });
  return { result, tasks };
}

function graphOf(operator, inputs, constants = []) {
  const g = new GraphBuilder();
  const args = inputs.map(({ dtype, shape }) => g.input({ dtype, shape }));
  const dtype = { argMax: "int32", complexAbs: "float32" }[operator] ?? inputs[0].dtype;
  return g.graph([g.op(operator, [...args, ...constants.map((value) => g.constant(value))], {}, { dtype })]);
}

const ints = (values, shape = [values.length]) => tensor("int32", shape, values);
const floats = (values) => tensor("float32", [values.length], values);

test.each([
  ["resizeBilinear", [random("float32", [1, 3, 4, 5], 1)], [ints([7, 6])]],
  ["gather", [random("float32", [6, 5], 2), ints([4, 0, 4])]],
  ["gather", [random("int8", [6, 70], 3), tensor("int64", [2], [5n, 1n])]],
  ["argMax", [random("float32", [2, 7, 9], 4)], [ints([1])]],
])("%s has a task for each result", (operator, inputs, constants = []) => {
  const graph = graphOf(operator, inputs, constants);
  const { result, tasks } = runAsOnGpu(graph, inputs);
  expectClose(result, run(graph, inputs)[0]);
  expect(tasks).toBe(elementCount(result.shape));
});

describe("without float64,", () => {
  const EDGES = [0, 1, 2, 3, 0.5, 0.75, 1e-40, 1 + 2 ** -23, 1 - 2 ** -24, 2 ** 24, 3.4e38, Infinity, NaN];
  const edges = EDGES.flatMap((x) => [x, -x]);
  /** Floats with exponents from `-reach` to `reach`. */
  const spread = (seed, reach) =>
    Array.from(
      random("float32", [4000], seed).data,
      (x, i) => x * 2 ** ((((i * (2 * seed + 1)) % 257) / 128 - 1) * reach),
    );
  const withEdges = (xs, ys) => [
    floats([...edges.flatMap((x) => edges.map(() => x)), ...xs]),
    floats([...edges.flatMap(() => edges), ...ys]),
  ];

  function expectWithin(operator, inputs, relative, wanted = run(graphOf(operator, inputs), inputs)[0].data) {
    const { data } = runAsOnGpu(graphOf(operator, inputs), inputs).result;
    const isClose = (want, got) =>
      Object.is(got, want) ||
      (want !== got && Math.abs(got / want - 1) <= relative) ||
      (relative > 0 && Math.abs(got - want) === 2 ** -149);
    const wrong = [...wanted.keys()].filter((i) => !isClose(wanted[i], data[i]));
    expect(
      wrong.slice(0, 5).map((i) => `${inputs.map((input) => input.data[i])}: ${data[i]}, not ${wanted[i]}`),
    ).toEqual([]);
  }

  test.each(["sin", "cos", "tan"])("%s is close at any angle, also beside its zeros", (operator) => {
    // No float32 lies nearer to a multiple of a right angle than the last of these.
    const nearZeros = [1, 2, 3, 4, 1001, 123456].map((turns) => (turns * Math.PI) / 2).concat(16367173 * 2 ** 72);
    const angles = floats([...edges, ...nearZeros, ...spread(1, 127), ...spread(2, 4)]);
    expectWithin(operator, [angles], 5e-7, angles.data.map(Math[operator]));
  });

  test("a power is within its last bit, also of a base near 1", () => {
    const nearOne = spread(5, 12).map((x) => 1 + x * 2 ** -13);
    const toFullRange = nearOne.map((x, i) => ((i % 160) - 80) / Math.log(Math.fround(x)));
    const inputs = withEdges([...spread(3, 30).map(Math.abs), ...nearOne], [...spread(4, 5), ...toFullRange]);
    expectWithin("pow", inputs, 2.4e-7);
  });

  test("small whole powers are exact", () => {
    const pairs = Array.from({ length: 81 * 16 }, (_, i) => [(i % 81) - 40, Math.floor(i / 81)]);
    const exact = pairs.filter(([x, y]) => Math.abs(x) ** y <= 2 ** 24);
    const inputs = [0, 1].map((side) => floats(exact.map((pair) => pair[side])));
    expectWithin(
      "pow",
      inputs,
      0,
      exact.map(([x, y]) => Number(BigInt(x) ** BigInt(y))),
    );
  });

  test.each(["floorDivide", "floorMod"])("%s is exact", (operator) => {
    const [xs, ys] = withEdges([...spread(6, 127), ...spread(8, 8), 1], [...spread(7, 127), ...spread(9, 8), 0.1]);
    const divisors = operator === "floorDivide" ? floats(ys.data.map((y) => y || 1)) : ys;
    expectWithin(operator, [xs, divisors], 0);
  });

  test("a complex number's magnitude does not overflow", () => {
    const parts = [3, -4, 0, 0, 3e30, 4e30, -4e-30, 3e-30, Infinity, -Infinity, 1, NaN];
    expectWithin("complexAbs", [tensor("complex64", [6], Float32Array.from(parts))], 2e-7);
  });
});
