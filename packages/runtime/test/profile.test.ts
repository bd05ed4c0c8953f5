import { afterEach, expect, test, vi } from "vitest";
import { profile } from "../src/profile.ts";
import { atOnce } from "../src/task.ts";

afterEach(() => vi.restoreAllMocks());

/** Profiles two steps over runs in which they take these times. */
function timesOf(runs) {
  const steps = ["a", "b"].map((label) => ({ label, kernel: label, multiplyAdds: 0, bytes: 0 }));
  let run = 0;
  vi.spyOn(performance, "now").mockImplementation(() => run);
  const observeRun = (observer) => {
    for (const [i, time] of runs[run++].entries()) observer(steps[i], time);
    return [].values();
  };
  return atOnce(profile(observeRun, { milliseconds: runs.length })).map(({ milliseconds }) => milliseconds);
}

test("gives each step's least time", () => {
  expect(
    timesOf([
      [3, 1],
      [2, 5],
    ]),
  ).toEqual([2, 1]);
});

test("gives means if the clock misses a step", () => {
  expect(
    timesOf([
      [3, 0],
      [2, 1],
    ]),
  ).toEqual([2.5, 0.5]);
});
