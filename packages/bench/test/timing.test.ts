import { expect, test } from "vitest";
import { slicerOf, timePair } from "../src/speed/timing.ts";

/** Times two functions of known cost on a made-up clock. `slowdown` says how slow the machine is at each moment. */
async function simulate(subjectMs, otherMs, slowdown) {
  let clock = 0;
  const turns = [];
  const costing = (name, ms) => () => {
    if (turns.at(-1)?.name !== name) turns.push({ name, start: clock });
    clock += ms * slowdown(clock);
  };
  const slicer = (name, ms) => slicerOf(costing(name, ms), () => clock);
  return { turns, timing: await timePair(slicer("subject", subjectMs), slicer("other", otherMs)) };
}

test("warms each for half a second, then alternates nine pairs of 70 ms slices", async () => {
  const { turns, timing } = await simulate(2, 5, () => 1);
  expect(timing).toEqual({ subjectMs: 2, otherMs: 5, ratio: 2.5 });
  expect(turns.map(({ start }) => start)).toEqual([0, 500, ...Array.from({ length: 18 }, (_, i) => 1000 + 70 * i)]);
});

test("sees through a slow start, drift and pauses", async () => {
  const slowdown = (ms) => (ms < 900 ? 10 : ms < 1490 ? 2 : 1) * (Math.floor(ms) % 7 === 0 ? 3 : 1);
  expect((await simulate(2, 3, slowdown)).timing.ratio).toBe(1.5);
});

test("times a run that is longer than a slice", async () => {
  expect((await simulate(800, 200, () => 1)).timing).toEqual({ subjectMs: 800, otherMs: 200, ratio: 0.25 });
});

test("times a run that is shorter than the clock's tick", async () => {
  let clock = 0;
  const run = () => {
    clock += 0.002;
  };
  expect(await slicerOf(run, () => clock - (clock % 0.005))(70)).toBeCloseTo(0.002, 4);
});
