const LEAST_ROUNDS = 5;

/** Runs the functions in turns, so that a drifting machine slows them alike, and gives each one's fastest time. */
export function fastestTimes(runs: readonly (() => void)[], durationMs: number): number[] {
  const fastest = runs.map(() => Number.POSITIVE_INFINITY);
  const deadline = performance.now() + durationMs;
  for (let round = 0; round < LEAST_ROUNDS || performance.now() < deadline; round++) {
    for (const [index, run] of runs.entries()) {
      const start = performance.now();
      run();
      fastest[index] = Math.min(fastest[index], performance.now() - start);
    }
  }
  return fastest;
}
