import { expect } from "vitest";

/** What the programs make of an answer. */
export interface Summary {
  readonly words: readonly string[];
  readonly numbers: readonly number[];
  /** Of a generation, the token that each of the numbers is the logit of. */
  readonly tokens?: readonly number[];
}

/** Gives ONNX Runtime's answer, when Node has these flags. */
export type Reference = (...flags: string[]) => Promise<Summary>;

/** The allowed difference where no rounding to fewer bits, and no phase, magnifies float32's last bits. */
const CLOSE = 1e-4;
/** Elsewhere Kernlet may be this many times as far from ONNX Runtime as that is from itself. Both distances are noise. */
const SPREADS = 3;
const OTHER_SETTINGS = ["unoptimized", "web"];

const largest = (values: readonly number[]): number => values.reduce((most, next) => Math.max(most, Math.abs(next)), 0);

/** The largest difference, as a part of the largest value. Two generations have the same inputs only until they part. */
function distance(expected: Summary, actual: Summary): number {
  const parting = expected.tokens?.findIndex((token, i) => token !== actual.tokens[i]) ?? -1;
  const count = parting >= 0 ? parting + 1 : Math.min(expected.numbers.length, actual.numbers.length);
  return (
    largest(expected.numbers.slice(0, count).map((value, i) => value - actual.numbers[i])) / largest(expected.numbers)
  );
}

const saysSame = (a: Summary, b: Summary): boolean =>
  `${a.words}` === `${b.words}` && a.numbers.length === b.numbers.length;

/** Kernlet's answer must agree with ONNX Runtime's as that does under its other settings. Gives a line for the report. */
export async function expectSame(actual: Summary, reference: Reference): Promise<string> {
  const expected = await reference();
  const difference = distance(expected, actual);
  expect(expected.numbers.length).toBeGreaterThan(0);
  expect(actual.numbers).not.toContain(null);
  if (saysSame(expected, actual) && difference <= CLOSE) return `same words, ${difference.toExponential(1)}`;

  const others: Summary[] = [];
  for (const name of OTHER_SETTINGS) others.push(await reference("--import", `./other-settings.js?${name}`));
  const isSettled = others.every((other) => saysSame(expected, other));
  const spread = largest(others.map((other) => distance(expected, other)));
  const format = (isSame: boolean, apart: number): string =>
    `${isSame ? "same" : "other"} words, ${apart.toExponential(1)}`;
  const line = `${format(saysSame(expected, actual), difference)}; among ONNX Runtime's settings ${format(isSettled, spread)}`;
  if (isSettled) expect([actual.words, actual.numbers.length], line).toEqual([expected.words, expected.numbers.length]);
  expect(difference, line).toBeLessThanOrEqual(Math.max(CLOSE, SPREADS * spread));
  return line;
}
