import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { instantiate, ThreadPool } from "@kernlet/runtime";
import fc from "fast-check";
import { expect, test } from "vitest";
import { planArena, stackingOf } from "../src/lower/plan-arena.ts";
import { compilePortably, expectClose, GraphBuilder, load, random, run, TARGETS } from "./build-graph.ts";

const INT = { dtype: "int32", shape: [] };
const RUNS = Number(process.env.RUNS ?? 25);

/** Each makes a tensor of rank 3 from `x`, an earlier tensor `y` and an axis. */
const STEPS = {
  transpose: (g, x, _, axis) =>
    g.op("transpose", [
      x,
      g.ints(
        [
          [0, 2, 1],
          [1, 0, 2],
          [2, 0, 1],
        ][axis],
      ),
    ]),
  dropFirst: (g, x, _, axis) => g.op("slice", [x, g.ints([0, 0, 0].with(axis, 1)), g.ints([-1, -1, -1])]),
  everyOther: (g, x, _, axis) => strided(g, x, [1, 1, 1].with(axis, 2)),
  backwards: (g, x, _, axis) => strided(g, x, [1, 1, 1].with(axis, -1)),
  pad: (g, x, _, axis) => g.op("pad", [x, g.ints([0, 0, 0, 0, 0, 0].with(2 * axis, 1).with(5, 2), [3, 2])]),
  concat: (g, x, _, axis) => g.op("concat", [x, g.op("tanh", [x])], { axis }),
  merge: (g, x, _, axis) => {
    const kept = g.op("gather", [g.op("shapeOf", [x], {}, INT), g.ints(axis)]);
    return g.op("reshape", [x, g.op("stack", [g.ints(1), g.ints(-1), kept])]);
  },
  mean: (g, x, _, axis) => g.op("mean", [x, g.ints(axis)], { keepDims: true }),
  centre: (g, x, _, axis) => g.op("subtract", [x, g.op("reduceMax", [x, g.ints(axis)], { keepDims: true })]),
  softmax: (g, x) => g.op("softmax", [x]),
  rowProducts: (g, x) => g.op("tanh", [g.op("matmul", [x, x], { transposeB: true })]),
  columnProducts: (g, x) => g.op("tanh", [g.op("matmul", [x, x], { transposeA: true })]),
  matmul: (g, x, y) => g.op("matmul", [x, y], { transposeB: true }),
  add: (g, x, y) => g.op("add", [x, y]),
};

function strided(g, x, strides) {
  return g.op("stridedSlice", [x, g.ints([0, 0, 0]), g.ints([0, 0, 0]), g.ints(strides)], { beginMask: 7, endMask: 7 });
}

/** The graph gives its last tensor, or with `keepsAll` every one, so that each is read from memory of its own. */
function graphOf(steps, shape, keepsAll = false) {
  const g = new GraphBuilder();
  const made = [g.input({ dtype: "float32", shape })];
  for (const [name, back, axis] of steps) made.push(STEPS[name](g, made.at(-1), made.at(-1 - back) ?? made[0], axis));
  return g.graph(keepsAll ? made.slice(1).reverse() : made.slice(-1));
}

const chains = fc.array(fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.nat(2), fc.nat(2)), {
  minLength: 2,
  maxLength: 6,
});
const size = fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 19 }));

function outcomeOf(attempt) {
  try {
    return attempt();
  } catch (error) {
    if (error.name !== "KernletError") throw error;
    return error.code;
  }
}

test("random graphs give the same at open sizes as at exact ones, optimised or not", () => {
  const shapes = fc.array(fc.tuple(size, size, size), { minLength: 3, maxLength: 3 });
  const property = fc.property(chains, shapes, fc.constantFrom(...TARGETS), (steps, list, target) => {
    const models = [true, false].map((optimize) => load(graphOf(steps, [-1, -1, -1]), { target, optimize }));
    for (const shape of list) {
      const input = random("float32", shape, 1);
      const want = outcomeOf(() => run(graphOf(steps, shape, true), [input], { optimize: false })[0]);
      for (const model of models) {
        const got = outcomeOf(() => Object.values(model.runSync([input]))[0]);
        if (typeof want === "string" || typeof got === "string") expect(got).toBe(want);
        else expectClose(got, want, 1e-3);
      }
    }
  });
  fc.assert(property, { numRuns: RUNS });
});

function spawn(source, onReady, onEnd) {
  const worker = new Worker(`(${source})(require("node:worker_threads").parentPort)`, { eval: true });
  return worker.once("message", onReady).once("exit", onEnd);
}

test.skipIf(availableParallelism() < 2)("random graphs give the same bits on two threads as on one", async () => {
  const property = fc.asyncProperty(chains, async (steps) => {
    const graph = graphOf(steps, [-1, -1, 64]);
    const pool = new ThreadPool(2, spawn);
    const [one, two] = [load(graph), instantiate(compilePortably(graph, { sharedMemory: true }), {}, pool)];
    await pool.started;
    try {
      for (const shape of [
        [9, 64, 64],
        [9, 64, 64],
        [13, 67, 64],
        [2, 3, 64],
        [11, 101, 64],
      ]) {
        const input = random("float32", shape, 1);
        const [want, got] = [one, two].map((model) => outcomeOf(() => Object.values(model.runSync([input]))[0]));
        if (typeof want === "string") expect(got).toBe(want);
        else expectClose(got, want, 0);
      }
    } finally {
      two.dispose();
    }
  });
  await fc.assert(property, { numRuns: Math.ceil(RUNS / 6) });
});

test("buffers that are stacked in the order of a plan do not overlap at any other sizes", () => {
  const buffer = fc.record({
    first: fc.integer({ min: -1, max: 12 }),
    span: fc.nat(6),
    bytes: fc.integer({ min: 1, max: 99 }),
    real: fc.nat(999),
  });
  const property = fc.property(fc.array(buffer, { maxLength: 30, size: "max" }), (given) => {
    const lifetimes = given.map((one) => ({ ...one, last: one.first + one.span }));
    const { offsets } = planArena(lifetimes, 8);
    const buffers = [...lifetimes.keys()].sort((a, b) => offsets[a] - offsets[b]).map((i) => lifetimes[i]);
    const ends = [];
    for (const [i, above] of stackingOf(buffers).entries())
      ends[i] = Math.max(0, ...above.map((lower) => ends[lower])) + buffers[i].real;
    const clashes = buffers.filter((a, i) =>
      buffers.slice(0, i).some((b, j) => a.first <= b.last && b.first <= a.last && !(ends[j] <= ends[i] - a.real)),
    );
    expect(clashes).toEqual([]);
  });
  fc.assert(property, { numRuns: 300 });
});
