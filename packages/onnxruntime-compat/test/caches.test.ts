import { loadModel } from "kernlet";
import { describe, expect, test, vi } from "vitest";
import { InferenceSession, Tensor } from "../src/index.ts";
import { arithmetic, emptyCache, failure, openDecoder, tokensIn, WIDTH } from "./models.ts";

vi.mock("kernlet", async (original) => {
  const kernlet = await original();
  return { ...kernlet, loadModel: vi.fn(kernlet.loadModel) };
});

const lastModel = () => vi.mocked(loadModel).mock.results.at(-1).value;
const isKept = (tensor) => tensor.location === "cpu" && tensor.cpuData === undefined;
const upTo = (count: number) => Array.from({ length: count }, (_, i) => i + 1);

/** Every cache of a generation, whose tokens are 1, 2, 3 and so on. */
async function generate(step, count: number): Promise<Tensor[]> {
  const caches = [emptyCache()];
  for (const token of upTo(count)) caches.push((await step(caches.at(-1), token)).present);
  return caches;
}

test("a cache that starts empty never leaves the model, and other outputs do", async () => {
  const { step } = await openDecoder();
  const caches = (await generate(step, 5)).slice(1);
  const { most } = await step(caches.at(-1), 0);
  expect([isKept(most), most.data[0]]).toEqual([false, 5]);
  expect(caches.every(isKept)).toBe(true);
  expect(caches[2]).toMatchObject({ type: "float32", dims: [1, 1, 3, WIDTH], size: 3 * WIDTH });
  expect(caches.map(tokensIn)).toEqual(upTo(5).map(upTo));
});

test("any output is kept once it has come back", async () => {
  const session = await InferenceSession.create(arithmetic);
  const b = new Tensor("float32", [1, 2], [1, 2]);
  const first = await session.run({ a: b, b });
  const second = await session.run({ a: first.sum, b });
  expect([first.sum, second.sum, second.negated].map(isKept)).toEqual([false, true, false]);
  expect(second.sum.data).toEqual(Float32Array.of(3, 6));
});

test("what is written to a cache's data reaches the next run, and no other cache", async () => {
  const { step } = await openDecoder();
  const [, , second, third] = await generate(step, 3);
  second.data[0] = 9;
  expect(tokensIn((await step(second, 4)).present)).toEqual([9, 2, 4]);
  expect(tokensIn(third)).toEqual([1, 2, 3]);
});

test("a cache can be continued twice, and by another session", async () => {
  const [one, other] = [await openDecoder(), await openDecoder()];
  const past = (await generate(one.step, 2))[2];
  const branches = [await one.step(past, 7), await one.step(past, 8), await other.step(past, 9)];
  expect(branches.map(({ present }) => tokensIn(present))).toEqual([7, 8, 9].map((last) => [1, 2, last]));
});

test("a cache whose dims were written to is fed in that shape", async () => {
  const { step } = await openDecoder();
  const past = Object.assign((await generate(step, 2))[2], { dims: [2, 1, 1, WIDTH] });
  expect(await failure(() => step(past, 3))).toMatch(/^InvalidShape/);
});

test("a disposed cache is refused, and those that grew from it stay", async () => {
  const { step } = await openDecoder();
  const [, first, second] = await generate(step, 2);
  first.dispose();
  expect(await failure(() => step(first, 3))).toMatch(/^Disposed/);
  expect(tokensIn(second)).toEqual([1, 2]);
});

test("caches outlive release, even of a run that is under way", async () => {
  const { session, step } = await openDecoder();
  const caches = await generate(step, 3);
  const [{ present }] = await Promise.all([step(caches[3], 4), session.release()]);
  expect((await lastModel()).memoryBytes).toBe(0);
  expect([...caches.slice(1), present].map(tokensIn)).toEqual(upTo(4).map(upTo));
});

describe.each([
  ["is only appended to", undefined],
  ["is rewritten by each run", "Abs"],
])("a cache that %s, and that nobody disposes of,", (_, operator) => {
  test("keeps its values within a small memoryLimit", async () => {
    const { step } = await openDecoder({ extra: { kernlet: { memoryLimit: 2 ** 21 } } }, operator);
    expect((await generate(step, 100)).slice(1).map(tokensIn)).toEqual(upTo(100).map(upTo));
  });

  test("stops growing the model's memory, in a loop that never yields", async () => {
    const memoryLimit = 2 ** 26;
    const { step } = await openDecoder({ extra: { kernlet: { memoryLimit } } }, operator);
    // Together, these caches are 15 times the limit.
    for (let round = 0; round < 200; round++) expect(tokensIn((await generate(step, 50))[50])).toEqual(upTo(50));
    expect((await lastModel()).memoryBytes).toBeLessThan(memoryLimit / 2);
  });
});
