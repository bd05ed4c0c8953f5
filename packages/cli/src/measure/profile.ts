import type { RatedEntry, RatedProfile } from "kernlet";
import { formatName, section, table } from "../terminal/text.ts";

/** The operators of a row beside the one that takes its time. */
function fusedWith({ label, operator }: RatedEntry): string {
  const all = label === operator ? [] : label.split(" + ");
  return all
    .filter((name) => name !== operator)
    .map(formatName)
    .join(", ");
}

function formatRows(rows: readonly RatedEntry[], names: readonly string[], isOnGpu: boolean): string[] {
  const heads = ["ms", "share", "calls", "GMAC/s", ...(isOnGpu ? [] : ["ceiling"]), "GB/s"];
  const cells = rows.map((row) => [
    row.milliseconds.toFixed(3),
    `${(100 * row.share).toFixed(1)}%`,
    String(row.calls),
    row.multiplyAdds ? (row.multiplyAddsPerSecond / 1e9).toFixed(1) : "-",
    ...(isOnGpu ? [] : [row.multiplyAdds ? `${(100 * row.ofCeiling).toFixed(0)}%` : "-"]),
    row.bytes && row.milliseconds ? (row.bytes / row.milliseconds / 1e6).toFixed(1) : "-",
    ...(isOnGpu && row.kernel !== undefined ? [row.device ?? "cpu"] : []),
    formatName(row.operator),
    ...(row.kernel === undefined ? [] : [fusedWith(row), formatName(row.kernel)]),
  ]);
  return table([[...heads, ...names], ...cells], heads.length);
}

/** A profile as two tables. For a GPU it has each step's device, and no ceiling, which is a CPU's. */
export function formatProfile({ ceiling, kernels, byOperator, total }: RatedProfile, isOnGpu = false): string[] {
  const names = [...(isOnGpu ? ["device"] : []), "operator", "fused with", "kernel"];
  const rate = `${(ceiling / 1e9).toFixed(1)} GMAC/s (billion float32 multiply-adds a second)`;
  return [
    ...section("By kernel", formatRows(kernels, names, isOnGpu)),
    ...section("By operator", formatRows([...byOperator, total], ["operator"], isOnGpu)),
    ...(isOnGpu ? [] : ["", `One core's ceiling is ${rate}.`]),
  ];
}
