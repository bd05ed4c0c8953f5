/** The times of many runs, in milliseconds. */
export interface Timing {
  readonly runs: number;
  readonly fastest: number;
  readonly median: number;
  /** Nine runs in ten took no longer than this. */
  readonly p90: number;
}

/** How long an action takes, with the wait for any promise that it gives, in milliseconds. */
export async function timeOnce(action: () => unknown): Promise<number> {
  const start = performance.now();
  const result = action();
  if (result instanceof Promise) await result;
  return performance.now() - start;
}

/** Repeats an action for about this long, and at least once. */
export async function timeRepeatedly(action: () => unknown, milliseconds: number): Promise<Timing> {
  const times: number[] = [];
  const end = performance.now() + milliseconds;
  do times.push(await timeOnce(action));
  while (performance.now() < end);
  const sorted = Float64Array.from(times).sort();
  const quantile = (part: number): number => sorted[Math.ceil(part * sorted.length) - 1];
  return { runs: sorted.length, fastest: sorted[0], median: quantile(0.5), p90: quantile(0.9) };
}
