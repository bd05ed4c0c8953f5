import type { Random } from "./random.ts";

const SMALL = [0, 0, 1, 1, 2, 3, 4, 5, 7, 9, 16, 17, 33, -1, -1, -2, -5];
const LARGE = [
  127,
  128,
  255,
  256,
  1000,
  32767,
  32768,
  65535,
  65536,
  2 ** 20,
  2 ** 24,
  2 ** 30,
  2 ** 31 - 1,
  -(2 ** 31),
];
const FLOATS = [Number.NaN, Infinity, -Infinity, -0, -1, 1e-45, 1e-30, 1e30, 3.4e38];

/** An integer at which sizes and indices tend to go wrong. */
export function edgeValue(random: Random): number {
  return random.pick(random.oneIn(3) ? LARGE : SMALL);
}

export function edgeFloat(random: Random): number {
  return random.pick(FLOATS);
}
