import type { Target } from "@kernlet/kerngen";
import type { BlockProduct } from "../../trace/backend.ts";

/** The vectors of columns that a tile sums at once. */
export const VECTORS = 4;

/**
 * How a block product's operands lie in 32-bit words. The depth is cut into *spans*, each within one block, whose
 * products are summed as integers. A word of weights, shifted and masked, is a pair of 16-bit numbers that lay half a
 * word apart, so a row's numbers are paired in the same way.
 */
export interface BlockLayout {
  readonly bits: number;
  readonly lanes: number;
  readonly span: number;
  readonly spans: number;
  readonly hasZeroPoints: boolean;
}

/** The sums of a longer span of 8-bit weights could overflow. */
const SPANS = [128, 64, 32, 16];

export function layoutOf({ lanes }: Target, { bits, blockSize, zeroPoints }: BlockProduct, depth: number): BlockLayout {
  const span = SPANS.find((own) => blockSize % own === 0) as number;
  return { bits, lanes, span, spans: Math.ceil(depth / span), hasZeroPoints: zeroPoints !== undefined };
}

/** The words of one column's weights in a span. */
export function wordsIn({ span, bits }: BlockLayout): number {
  return (span * bits) / 32;
}

/** The same with the scale and any zero point, which follow them. */
export function columnWords(layout: BlockLayout): number {
  return wordsIn(layout) + (layout.hasZeroPoints ? 2 : 1);
}

/** The words of one row in a span: its pairs, the sum with which they start, and their scale. */
export function rowWords({ span }: BlockLayout): number {
  return span / 2 + 2;
}
