import type { Tensor } from "kernlet/static";
import type { AnyModel } from "./open.ts";
import type { OperatorTime } from "./reports.ts";

const MILLISECONDS = 200;
const MOST_RUNS = 500;

/** A model, and what to run it on. */
export type Trial = readonly [model: AnyModel, inputs: readonly Tensor[]];

/** The mean time of running each model once, repeated for a while. */
async function repeat(trials: readonly Trial[]): Promise<number> {
  const start = performance.now();
  let count = 0;
  do {
    for (const [model, inputs] of trials) await model.run(inputs);
    count++;
  } while (count < MOST_RUNS && performance.now() - start < MILLISECONDS);
  return (performance.now() - start) / count;
}

/** The mean time of a run, once the browser has had a while to optimise the kernels. */
export async function timeRuns(trials: readonly Trial[]): Promise<number> {
  await repeat(trials);
  return repeat(trials);
}

/** The time of each operator's kernels, the longest first. */
export async function timeOperators(trials: readonly Trial[]): Promise<OperatorTime[]> {
  const sums = new Map<string, number>();
  for (const [model, inputs] of trials) {
    for (const { operator, milliseconds } of await model.profile(inputs, { milliseconds: MILLISECONDS })) {
      sums.set(operator, (sums.get(operator) ?? 0) + milliseconds);
    }
  }
  return [...sums]
    .map(([operator, milliseconds]) => ({ operator, milliseconds }))
    .sort((a, b) => b.milliseconds - a.milliseconds);
}
