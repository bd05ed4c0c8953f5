import { type LoadOptions, loadModel } from "kernlet";
import { expect, test } from "vitest";
import type { OperatorSpec } from "../../tflite/test/build-model.ts";
// A worker runs a built script.
import { loadModel as loadBuilt } from "../dist/node.js";
import { failure, fileOf } from "./models.ts";

/** Two operators of one kind, which give `a` and `b`. */
function sampler(operator: OperatorSpec, count = 9): Uint8Array {
  return fileOf({
    tensors: [
      { type: "int32", shape: [1], data: Int32Array.of(count) },
      { name: "a", shape: [count] },
      { name: "b", shape: [count] },
    ],
    operators: [1, 2].map((output) => ({ ...operator, inputs: [0], outputs: [output] })),
    outputs: [1, 2],
  });
}

async function firstSamples(file: Uint8Array, options?: Pick<LoadOptions, "seed" | "threads">): Promise<number[]> {
  const model = await loadModel(file, options);
  const { a } = model.runSync([]);
  model.dispose();
  return [...a.data].map(Number);
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;
const unseeded = sampler({ name: "RANDOM_UNIFORM" });
const seeded = sampler({ name: "RANDOM_UNIFORM", options: [114, 3n, 4n] });

test("each run and each operator gives new samples, and reset starts again", async () => {
  const model = await loadModel(unseeded);
  const runs = [model.runSync([]), model.runSync([])];
  expect(new Set(runs.flatMap(({ a, b }) => [a.data.join(), b.data.join()])).size).toBe(4);
  model.reset();
  expect([model.runSync([]), model.runSync([])]).toEqual(runs);
});

test("only a seed, of the file or the caller, makes two loads alike, and the caller's comes first", async () => {
  expect(await firstSamples(unseeded)).not.toEqual(await firstSamples(unseeded));
  expect(await firstSamples(seeded)).toEqual(await firstSamples(seeded));
  for (const seed of [0, -7, 2 ** 40]) {
    expect(await firstSamples(seeded, { seed })).toEqual(await firstSamples(unseeded, { seed }));
    expect(await firstSamples(seeded, { seed })).not.toEqual(await firstSamples(seeded, { seed: seed + 1 }));
  }
});

test("a seed gives the same samples on threads and in a worker", async () => {
  const file = sampler({ name: "RANDOM_STANDARD_NORMAL" }, 100_001);
  const expected = (await firstSamples(file, { seed: 5 })).join();
  expect((await firstSamples(file, { seed: 5, threads: 2 })).join()).toBe(expected);
  const model = await loadBuilt(file, { seed: 5, worker: true });
  expect((await model.run([])).a.data.join()).toBe(expected);
  model.dispose();
});

test.each([0.5, NaN, 2 ** 53, "1"])("refuses the seed %s", async (seed) => {
  expect(await failure(loadModel(unseeded, { seed: seed as number }))).toMatch(/^InvalidArgument: seed must be/);
});

test.each([
  ["RandomUniform", 1 / 2, 1 / 12],
  ["FlexRandomUniform", 1 / 2, 1 / 12],
  ["RandomStandardNormal", 0, 1],
  ["FlexRandomStandardNormal", 0, 1],
])("%s has the right mean and variance", async (name, centre, variance) => {
  const samples = await firstSamples(sampler({ name: `custom:${name}` }, 40_001), { seed: 1 });
  expect(Math.abs(mean(samples) - centre) / Math.sqrt(variance)).toBeLessThan(0.02);
  expect(Math.abs(mean(samples.map((x) => (x - centre) ** 2)) / variance - 1)).toBeLessThan(0.03);
});

test.each(["Multinomial", "FlexMultinomial"])("%s draws each class by its odds", async (name) => {
  const [shares, count] = [[0.1, 0, 0.6, 0.3], 40_000];
  const file = fileOf({
    tensors: [
      { shape: [1, 4], data: Float32Array.from(shares, Math.log) },
      { type: "int32", shape: [], data: Int32Array.of(count) },
      { type: "int64", shape: [1, count] },
      { name: "a", type: "int64", shape: [1, count] },
    ],
    operators: [
      { name: `custom:${name}`, inputs: [0, 1], outputs: [2] },
      { name: "custom:FlexIdentity", inputs: [2], outputs: [3] },
    ],
    outputs: [3],
  });
  const samples = await firstSamples(file, { seed: 1 });
  for (const [drawn, share] of shares.entries()) {
    expect(Math.abs(mean(samples.map((sample) => Number(sample === drawn))) - share)).toBeLessThan(0.01);
  }
  expect(samples).not.toContain(1);
});
