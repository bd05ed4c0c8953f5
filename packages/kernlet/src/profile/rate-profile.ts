import { checkLimit, type ProfileEntry } from "@kernlet/runtime";
import { measureCeiling } from "./ceiling.ts";

/** A kernel, or all the kernels of one label or operator, with the rate that it achieved. */
export interface RatedEntry extends Omit<ProfileEntry, "kernel"> {
  /** Absent from a sum. */
  readonly kernel?: string;
  readonly multiplyAddsPerSecond: number;
  /** Its rate as a part of what the cores in use could do. Integer kernels can pass 1. */
  readonly ofCeiling: number;
}

/** Where a run's time goes. */
export interface RatedProfile {
  /** One core's float32 multiply-adds a second. */
  readonly ceiling: number;
  /** In running order. */
  readonly kernels: readonly RatedEntry[];
  /** The sum for each operator, the slowest first. A kernel of fused operators counts for the one that takes its time. */
  readonly byOperator: readonly RatedEntry[];
  /** The sum for each label, the slowest first. Its `operator` is that of its slowest kernel. */
  readonly operators: readonly RatedEntry[];
  readonly total: RatedEntry;
}

/** What a profile is rated against. */
export interface RateOptions {
  /** The model's `threads`. 1 by default. */
  readonly threads?: number;
  /** The `ceiling` of an earlier result. By default it is measured, which takes a quarter of a second. */
  readonly ceiling?: number;
}

function slowestFirst(a: { milliseconds: number }, b: { milliseconds: number }): number {
  return b.milliseconds - a.milliseconds;
}

function sumOf(label: string, operator: string, entries: readonly ProfileEntry[]): Omit<ProfileEntry, "kernel"> {
  const sum = (key: Exclude<keyof ProfileEntry, "label" | "operator" | "kernel" | "device">): number =>
    entries.reduce((total, entry) => total + entry[key], 0);
  return {
    label,
    operator,
    calls: sum("calls"),
    milliseconds: sum("milliseconds"),
    share: sum("share"),
    multiplyAdds: sum("multiplyAdds"),
    bytes: sum("bytes"),
  };
}

/** Sums the result of `model.profile` by operator, and sets each rate against the most that this machine's cores can do. */
export function rateProfile(
  given: readonly (Omit<ProfileEntry, "operator"> & Partial<ProfileEntry>)[],
  options: RateOptions = {},
): RatedProfile {
  // A profile that was saved by an earlier release names no operator.
  const entries = given.map((entry) => ({ ...entry, operator: entry.operator ?? entry.label }));
  const threads = checkLimit("threads", options.threads ?? 1, 1);
  const ceiling = checkLimit("ceiling", options.ceiling ?? measureCeiling(), 1);
  const rated = (entry: Omit<ProfileEntry, "kernel">): RatedEntry => {
    const multiplyAddsPerSecond = entry.milliseconds && (1000 * entry.multiplyAdds) / entry.milliseconds;
    return { ...entry, multiplyAddsPerSecond, ofCeiling: multiplyAddsPerSecond / (ceiling * threads) };
  };
  const sumsBy = (key: "label" | "operator"): RatedEntry[] => {
    const sums = [...new Set(entries.map((entry) => entry[key]))].map((name) => {
      const own = entries.filter((entry) => entry[key] === name);
      return rated(sumOf(name, [...own].sort(slowestFirst)[0].operator, own));
    });
    return sums.sort(slowestFirst);
  };
  return {
    ceiling,
    kernels: entries.map(rated),
    byOperator: sumsBy("operator"),
    operators: sumsBy("label"),
    total: rated(sumOf("total", "total", entries)),
  };
}
