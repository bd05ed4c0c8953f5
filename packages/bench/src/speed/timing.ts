import { median } from "../statistics.ts";

const WARM_UP_MS = 500;
const SLICE_MS = 70;
const PAIRS = 9;

/** Two functions timed side by side. The times are medians too, so their quotient is near the ratio, not equal to it. */
export interface PairTiming {
  readonly subjectMs: number;
  readonly otherMs: number;
  /** How many times faster the subject is. */
  readonly ratio: number;
}

function fastestRun(run: () => void, durationMs: number, now: () => number): number {
  let fastest = Number.POSITIVE_INFINITY;
  let start = now();
  const deadline = start + durationMs;
  do {
    run();
    const end = now();
    fastest = Math.min(fastest, end - start);
    start = end;
  } while (start < deadline);
  return fastest;
}

/**
 * Compares two functions on a machine whose speed drifts: warms each, alternates them in short slices, keeps the
 * fastest run of each slice, and takes the median ratio of neighbouring slices.
 */
export function timePair(subject: () => void, other: () => void, now = (): number => performance.now()): PairTiming {
  fastestRun(subject, WARM_UP_MS, now);
  fastestRun(other, WARM_UP_MS, now);
  const pairs = Array.from({ length: PAIRS }, () => ({
    subjectMs: fastestRun(subject, SLICE_MS, now),
    otherMs: fastestRun(other, SLICE_MS, now),
  }));
  return {
    subjectMs: median(pairs.map(({ subjectMs }) => subjectMs)),
    otherMs: median(pairs.map(({ otherMs }) => otherMs)),
    ratio: median(pairs.map(({ subjectMs, otherMs }) => otherMs / subjectMs)),
  };
}
