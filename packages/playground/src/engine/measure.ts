import type { Model, Tensor } from "kernlet";
import type { OperatorTime } from "./reports.ts";

const MILLISECONDS = 250;

/** The mean time of an action that is repeated for a while, and at least once. */
function repeat(action: () => void): number {
  const start = performance.now();
  let count = 0;
  do {
    action();
    count++;
  } while (performance.now() - start < MILLISECONDS);
  return (performance.now() - start) / count;
}

/** The mean time of a run, once the browser has had a while to optimise the kernels. */
export function timeRuns(model: Model, inputs: readonly Tensor[]): number {
  repeat(() => model.runSync(inputs));
  return repeat(() => model.runSync(inputs));
}

/** The time of each operator's kernels, the longest first. */
export function timeOperators(model: Model, inputs: readonly Tensor[]): OperatorTime[] {
  const sums = new Map<string, OperatorTime>();
  for (const { operator, milliseconds } of model.profile(inputs)) {
    const sum = sums.get(operator) ?? { kernels: 0, milliseconds: 0 };
    sums.set(operator, { operator, kernels: sum.kernels + 1, milliseconds: sum.milliseconds + milliseconds });
  }
  return [...sums.values()].sort((a, b) => b.milliseconds - a.milliseconds);
}
