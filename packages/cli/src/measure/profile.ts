import type { RatedEntry, RatedProfile } from "kernlet";
import { formatName, section, table } from "../terminal/text.ts";

function formatRows(rows: readonly RatedEntry[], names: readonly string[]): string[] {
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
export function formatProfile({ ceiling, kernels, operators, total }: RatedProfile): string[] {
  return [
    ...section("By kernel", formatRows(kernels, ["operators", "kernel"])),
    ...section("By operator", formatRows([...operators, total], ["operators"])),
    "",
    `One core's ceiling is ${(ceiling / 1e9).toFixed(1)} GMAC/s (billion float32 multiply-adds a second).`,
  ];
}
