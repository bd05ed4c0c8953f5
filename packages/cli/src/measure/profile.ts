import type { ProfileEntry } from "kernlet";
import { formatName, section, table } from "../terminal/text.ts";

/** A kernel, or all the kernels of one label, with the rate that it achieved. */
interface Rated extends Omit<ProfileEntry, "kernel"> {
  readonly kernel?: string;
  readonly multiplyAddsPerSecond: number;
  /** Its rate as a part of what the cores in use could do. */
  readonly ofCeiling: number;
}

/** Where a run's time goes. */
export interface Profile {
  /** One core's float32 multiply-adds a second. */
  readonly ceiling: number;
  /** In running order. */
  readonly kernels: readonly Rated[];
  /** The slowest first. */
  readonly operators: readonly Rated[];
  readonly total: Rated;
}

function sumOf(label: string, entries: readonly ProfileEntry[]): Omit<ProfileEntry, "kernel"> {
  const sum = (key: Exclude<keyof ProfileEntry, "label" | "kernel">): number =>
    entries.reduce((total, entry) => total + entry[key], 0);
  return {
    label,
    calls: sum("calls"),
    milliseconds: sum("milliseconds"),
    share: sum("share"),
    multiplyAdds: sum("multiplyAdds"),
    bytes: sum("bytes"),
  };
}

/** Sums a model's profile by label, and sets each rate against the ceiling of `threads` cores. */
export function rateProfile(entries: readonly ProfileEntry[], ceiling: number, threads: number): Profile {
  const rated = (entry: Omit<ProfileEntry, "kernel">): Rated => {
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

function formatRows(rows: readonly Rated[], names: readonly string[]): string[] {
  const heads = ["ms", "share", "calls", "GMAC/s", "ceiling", "GB/s"];
  const cells = rows.map((row) => [
    row.milliseconds.toFixed(3),
    `${(100 * row.share).toFixed(1)}%`,
    String(row.calls),
    row.multiplyAdds ? (row.multiplyAddsPerSecond / 1e9).toFixed(1) : "-",
    row.multiplyAdds ? `${(100 * row.ofCeiling).toFixed(0)}%` : "-",
    row.bytes && row.milliseconds ? (row.bytes / row.milliseconds / 1e6).toFixed(1) : "-",
    formatName(row.label),
    row.kernel === undefined ? "" : formatName(row.kernel),
  ]);
  return table([[...heads, ...names], ...cells], heads.length);
}

/** A profile as two tables. */
export function formatProfile({ ceiling, kernels, operators, total }: Profile): string[] {
  return [
    ...section("By kernel", formatRows(kernels, ["operators", "kernel"])),
    ...section("By operator", formatRows([...operators, total], ["operators"])),
    "",
    `One core's ceiling is ${(ceiling / 1e9).toFixed(1)} GMAC/s (billion float32 multiply-adds a second).`,
  ];
}
