import { median } from "../statistics.ts";

const WARM_UP_MS = 500;
const SLICE_MS = 70;
const PAIRS = 9;
/** A page's clock ticks in 5 µs, so shorter runs are timed in groups of this length. */
const LEAST_TIMED_MS = 0.25;

/** Two functions timed side by side. The times are medians too, so their quotient is near the ratio, not equal to it. */
export interface PairTiming {
  readonly subjectMs: number;
  readonly otherMs: number;
  /** How many times faster the subject is. */
  readonly ratio: number;
}

/** Runs something again and again for a time, and gives the time of the fastest run. Both are in milliseconds. */
export type Slicer = (durationMs: number) => number | Promise<number>;

/** The {@link Slicer} of a function. */
export function slicerOf(run: () => unknown, now = (): number => performance.now()): Slicer {
  return async (durationMs) => {
    let fastest = Number.POSITIVE_INFINITY;
    let start = now();
    const deadline = start + durationMs;
    do {
      let [runs, end] = [0, start];
      for (; end - start < LEAST_TIMED_MS; end = now(), runs++) {
        const result = run();
        if (result instanceof Promise) await result;
      }
      fastest = Math.min(fastest, (end - start) / runs);
      start = end;
    } while (start < deadline);
    return fastest;
  };
}

/**
 * Compares two things on a machine whose speed drifts: warms each, alternates them in short slices, keeps the
 * fastest run of each slice, and takes the median ratio of neighbouring slices.
 */
export async function timePair(subject: Slicer, other: Slicer): Promise<PairTiming> {
  await subject(WARM_UP_MS);
  await other(WARM_UP_MS);
  const pairs: Omit<PairTiming, "ratio">[] = [];
  while (pairs.length < PAIRS) pairs.push({ subjectMs: await subject(SLICE_MS), otherMs: await other(SLICE_MS) });
  return {
    subjectMs: median(pairs.map(({ subjectMs }) => subjectMs)),
    otherMs: median(pairs.map(({ otherMs }) => otherMs)),
    ratio: median(pairs.map(({ subjectMs, otherMs }) => otherMs / subjectMs)),
  };
}
