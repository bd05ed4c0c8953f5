import { KernletError, type Tensor, zeros } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

/** Long n-grams with wide gaps could take the cube of a row's length. */
const MOST_STEPS = 2 ** 28;

/** The options of `countGrams`. */
export interface CountGramsOptions {
  /** The columns of the result. */
  readonly width: number;
  /** The most tokens that may lie between neighbours of an n-gram. It is the same number throughout one. */
  readonly widestGap: number;
}

/** The n-grams that begin with the same tokens. */
interface Prefix {
  column?: number;
  longer?: Map<unknown, Prefix>;
}

/** A model keeps its vocabulary from run to run, so that is indexed once. */
const indexes = new WeakMap<object, Prefix>();

function indexOf(tokens: Tensor, grams: Int32Array): Prefix {
  const root: Prefix = {};
  for (let gram = 0, at = 0; gram < grams.length; gram += 2) {
    let prefix = root;
    for (const end = Math.min(at + grams[gram], tokens.data.length); at < end; at++) {
      prefix.longer ??= new Map();
      const next = prefix.longer.get(tokens.data[at]) ?? {};
      prefix.longer.set(tokens.data[at], next);
      prefix = next;
    }
    if (grams[gram + 1] >= 0) prefix.column = grams[gram + 1];
  }
  return root;
}

/** From rows of tokens, the tokens of some n-grams, and the length and the column of each, gives their counts. */
export const tallyGrams: HostFunction<CountGramsOptions> = {
  name: "tallyGrams",
  run([{ shape, data }, tokens, grams], { width, widestGap }) {
    const root = indexes.get(grams.data) ?? indexOf(tokens, grams.data as Int32Array);
    indexes.set(grams.data, root);
    const length = shape[shape.length - 1];
    const counts = zeros("float32", shape.with(-1, width));
    let steps = 0;
    for (let start = 0; start < data.length; start++) {
      const row = Math.floor(start / length);
      const count = ({ column = width }: Prefix): void => {
        if (column < width) counts.data[row * width + column]++;
      };
      const first = root.longer?.get(data[start]);
      if (first) count(first);
      const end = (row + 1) * length;
      for (let stride = 1; first?.longer && stride <= widestGap + 1 && start + stride < end; stride++) {
        for (let at = start + stride, prefix: Prefix | undefined = first; prefix && at < end; at += stride, steps++) {
          prefix = prefix.longer?.get(data[at]);
          if (prefix) count(prefix);
        }
      }
      if (steps > MOST_STEPS) throw new KernletError("LimitExceeded", `the n-grams take over ${MOST_STEPS} steps`);
    }
    return [counts];
  },
};
