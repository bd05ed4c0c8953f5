import { expect } from "vitest";

/** What `programs/summary.js` makes of an answer. */
export interface Summary {
  readonly words: readonly string[];
  readonly numbers: readonly number[];
}

/** The allowed difference where no rounding to fewer bits, or no phase, magnifies float32's last bits. */
const CLOSE = 1e-4;
/** Elsewhere Kernlet may be this many times as far from ONNX Runtime as that is from itself. Both distances are noise. */
const SPREADS = 3;

/** The largest difference, as a part of the largest value. */
function distance({ numbers: expected }: Summary, { numbers: actual }: Summary): number {
  if (actual.length !== expected.length) return Infinity;
  const largest = (values: readonly number[]): number =>
    values.reduce((most, next) => Math.max(most, Math.abs(next)), 0);
  return largest(actual.map((value, i) => value - expected[i])) / largest(expected);
}

/**
 * Kernlet's answer must have the words of ONNX Runtime's, and close numbers. Failing that, `unoptimized` gives ONNX Runtime's
 * answer under other settings, to learn how well it agrees with itself. Returns a line for the report.
 */
export async function expectSame(
  actual: Summary,
  expected: Summary,
  unoptimized?: () => Promise<Summary>,
): Promise<string> {
  expect(expected.numbers.length).toBeGreaterThan(0);
  const references = [expected];
  if (unoptimized && !(distance(expected, actual) <= CLOSE)) references.push(await unoptimized());
  const matching = references.filter(({ words }) => `${words}` === `${actual.words}`);
  if (matching.length === 0) expect(actual.words).toEqual(expected.words);
  const difference = Math.min(...matching.map((reference) => distance(reference, actual)));
  const spread = distance(expected, references.at(-1));
  const line = `${difference.toExponential(1)}${references.length > 1 ? ` (ONNX Runtime's own: ${spread.toExponential(1)})` : ""}`;
  expect(difference, line).toBeLessThanOrEqual(Math.max(CLOSE, SPREADS * spread));
  return line;
}
