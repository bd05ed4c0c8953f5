import type { Model, Tensor } from "kernlet";
import type { OperatorTime } from "./reports.ts";

const MILLISECONDS = 250;

/** Repeats an action for a while, and at least once. */
function repeat(action: () => void): { count: number; mean: number } {
  const start = performance.now();
  let count = 0;
  do {
    action();
    count++;
  } while (performance.now() - start < MILLISECONDS);
  return { count, mean: (performance.now() - start) / count };
}

/** The mean time of a run, once the browser has had a while to optimise the kernels. */
export function timeRuns(model: Model, inputs: readonly Tensor[]): number {
  repeat(() => model.runSync(inputs));
  return repeat(() => model.runSync(inputs)).mean;
}

/**
 * The mean time of each label's kernels. A page's clock can tick more slowly than a kernel runs, so the least time
 * that one long profile gives would be 0, while the mean of many short ones is true.
 */
export function timeOperators(model: Model, inputs: readonly Tensor[]): OperatorTime[] {
  const sums = new Map<string, { kernels: number; milliseconds: number }>();
  const { count } = repeat(() => {
    for (const { label, milliseconds } of model.profile(inputs, { milliseconds: 0 })) {
      const sum = sums.get(label) ?? { kernels: 0, milliseconds: 0 };
      sums.set(label, { kernels: sum.kernels + 1, milliseconds: sum.milliseconds + milliseconds });
    }
  });
  return [...sums]
    .map(([label, sum]) => ({
      label,
      kernels: Math.round(sum.kernels / count),
      milliseconds: sum.milliseconds / count,
    }))
    .sort((a, b) => b.milliseconds - a.milliseconds);
}
