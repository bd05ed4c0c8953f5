import type { Value } from "@kernlet/kerngen";
import { elementCount } from "@kernlet/tensor-types";
import { isFixed, leastOf } from "../../sizes/arithmetic.ts";
import type { Convolution } from "../../trace/backend.ts";
import { isConstant } from "../../trace/operand.ts";
import type { Trace } from "../../trace/trace.ts";

/** Winograd's F(size, taps) along one axis: `size` outputs from `size + taps - 1` products (Lavin and Gray, 2015). */
export interface Scheme {
  readonly size: number;
  /** For each product, the factors of the taps. The last factor of all stands for 1. */
  readonly filter: readonly (readonly number[])[];
  input(d: readonly Value[]): Value[];
  output(m: readonly Value[]): Value[];
}

/** For three taps. */
export const SCHEMES: readonly Scheme[] = [
  {
    size: 2,
    filter: [
      [1, 0, 0],
      [0.5, 0.5, 0.5],
      [0.5, -0.5, 0.5],
      [0, 0, 1],
    ],
    input: (d) => [d[0].sub(d[2]), d[1].add(d[2]), d[2].sub(d[1]), d[1].sub(d[3])],
    output: (m) => [m[0].add(m[1]).add(m[2]), m[1].sub(m[2]).sub(m[3])],
  },
  {
    size: 4,
    filter: [
      [6, 0, 0],
      [-4, -4, -4],
      [-4, 4, -4],
      [1, 2, 4],
      [1, -2, 4],
      [0, 0, 24],
    ],
    input(d) {
      const [even, odd, near, far] = [d[2].mulAdd(-4, d[4]), d[1].mulAdd(-4, d[3]), d[4].sub(d[2]), d[3].sub(d[1])];
      return [
        d[0].sub(d[2]).mulAdd(4, near),
        even.add(odd),
        even.sub(odd),
        far.mulAdd(2, near),
        far.mulAdd(-2, near),
        far.mulAdd(-4, d[5].sub(d[3])),
      ];
    },
    output(m) {
      const [sum, difference, farSum, farDifference] = [m[1].add(m[2]), m[1].sub(m[2]), m[3].add(m[4]), m[3].sub(m[4])];
      return [
        m[0].add(sum).add(farSum),
        farDifference.mulAdd(2, difference),
        farSum.mulAdd(4, sum),
        farDifference.mulAdd(8, difference).add(m[5]),
      ];
    },
  },
];

/** With fewer tiles than this, reading the larger filter costs more than the products saved. */
export const LEAST_TILES = 12;

/** The side that an image of so many channels usually has: networks halve the one as they double the other. */
function usualSide(channels: number): number {
  return Math.max(8, Math.ceil(4096 / channels));
}

/**
 * The scheme that does a convolution in the least time, if any is clearly quicker than doing it directly and there is
 * room for its larger filter. The choice rests on no size that varies, so that the filter is kept in one form.
 */
export function winogradFor(
  { target, circumstances }: Trace,
  { input, filter, slides }: Convolution,
): Scheme | undefined {
  const isPlain =
    slides.length === 2 && slides.every(({ taps, stride, dilation }) => taps === 3 && stride === 1 && dilation === 1);
  if (!isPlain || filter.dtype !== "float32" || !isConstant(filter) || target.savesMemory) return undefined;
  const [outputs, , , channels] = filter.shape;
  const { varies, affords } = circumstances;
  const sides = slides.map(({ output }) => (isFixed(output) && varies !== "anything" ? output : usualSide(channels)));
  const batches = varies ? 1 : leastOf(input.shape[0]);
  // Costs are in multiply-adds. Transforming a value, there or back, takes about as long as ten.
  const direct = elementCount(sides) * 9 * channels * outputs;
  const choices = SCHEMES.flatMap((scheme) => {
    const tiles = elementCount(sides.map((side) => Math.ceil(side / scheme.size)));
    const cost = tiles * (scheme.size + 2) ** 2 * (channels * outputs + 10 * (channels + outputs));
    return tiles * batches >= LEAST_TILES && cost < 0.8 * direct ? { scheme, cost } : [];
  });
  const growth = ({ size }: Scheme): number => (((size + 2) ** 2 - 9) / 9) * filter.storage.byteLength;
  return choices.sort((a, b) => a.cost - b.cost).find(({ scheme }) => affords?.(filter, growth(scheme)) ?? true)
    ?.scheme;
}
