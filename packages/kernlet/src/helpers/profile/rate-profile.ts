import { checkLimit, type ProfileEntry } from "@kernlet/runtime";
import { measureCeiling } from "./ceiling.ts";

/** A kernel, or all the kernels of one label, with the rate that it achieved. */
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
  /** The sum for each label, the slowest first. */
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

function sumOf(label: string, entries: readonly ProfileEntry[]): Omit<ProfileEntry, "kernel"> {
  const sum = (key: Exclude<keyof ProfileEntry, "label" | "operator" | "kernel">): number =>
    entries.reduce((total, entry) => total + entry[key], 0);
  return {
    label,
    operator: label,
    calls: sum("calls"),
    milliseconds: sum("milliseconds"),
    share: sum("share"),
    multiplyAdds: sum("multiplyAdds"),
    bytes: sum("bytes"),
  };
}

/** Sums the result of `model.profile` by label, and sets each rate against the most that this machine's cores can do. */
export function rateProfile(entries: readonly ProfileEntry[], options: RateOptions = {}): RatedProfile {
  const threads = checkLimit("threads", options.threads ?? 1, 1);
  const ceiling = checkLimit("ceiling", options.ceiling ?? measureCeiling(), 1);
  const rated = (entry: Omit<ProfileEntry, "kernel">): RatedEntry => {
    const multiplyAddsPerSecond = entry.milliseconds && (1000 * entry.multiplyAdds) / entry.milliseconds;
    return { ...entry, multiplyAddsPerSecond, ofCeiling: multiplyAddsPerSecond / (ceiling * threads) };
  };
  const operators = [...new Set(entries.map(({ label }) => label))].map((label) => {
    const own = entries.filter((entry) => entry.label === label);
    return rated(sumOf(label, own));
  });
  return {
    ceiling,
    kernels: entries.map(rated),
    operators: operators.sort((a, b) => b.milliseconds - a.milliseconds),
    total: rated(sumOf("total", entries)),
  };
}
