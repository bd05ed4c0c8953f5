import { readsOf, type Step, type Storage, writesOf } from "@kernlet/tensor-ops/steps";

/** Drops the steps that no result depends on. Checks stay. */
export function prune(steps: readonly Step[], results: readonly Storage[]): Step[] {
  const needed = new Set(results);
  const kept: Step[] = [];
  for (const step of steps.toReversed()) {
    const isCheck = step.kind === "kernel" && step.failure !== undefined;
    if (!isCheck && !writesOf(step).some((storage) => needed.has(storage))) continue;
    kept.push(step);
    for (const storage of readsOf(step)) needed.add(storage);
  }
  return kept.reverse();
}
