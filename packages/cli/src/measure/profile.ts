import { type GpuModel, type Model, type ProfileEntry, type RatedEntry, rateProfile } from "kernlet";
import { formatName, section, table } from "../terminal/text.ts";

/** The ceiling is WebAssembly's, so a profile from another device goes without. */
type Row = Omit<RatedEntry, "ofCeiling"> & { readonly ofCeiling?: number };

/** A profile as `bench` reports it. */
export type ProfileReport = Record<"kernels" | "byOperator" | "operators", readonly Row[]> & {
  readonly ceiling?: number;
  readonly total: Row;
};

/** Sums and rates a model's profile. */
export function reportProfile(entries: readonly ProfileEntry[], { device, threads }: Model | GpuModel): ProfileReport {
  if (device === "wasm") return rateProfile(entries, { threads });
  const { kernels, byOperator, operators, total } = rateProfile(entries, { ceiling: 1 });
  const bare = ({ ofCeiling: _, ...row }: RatedEntry): Row => row;
  return {
    kernels: kernels.map(bare),
    byOperator: byOperator.map(bare),
    operators: operators.map(bare),
    total: bare(total),
  };
}

/** The operators of a row beside the one that takes its time. */
function fusedWith({ label, operator }: Row): string {
  const all = label === operator ? [] : label.split(" + ");
  return all
    .filter((name) => name !== operator)
    .map(formatName)
    .join(", ");
}

function formatRows(rows: readonly Row[], names: readonly string[], isOnGpu: boolean): string[] {
  const heads = ["ms", "share", "calls", "GMAC/s", ...(rows[0]?.ofCeiling === undefined ? [] : ["ceiling"]), "GB/s"];
  const cells = rows.map((row) => [
    row.milliseconds.toFixed(3),
    `${(100 * row.share).toFixed(1)}%`,
    String(row.calls),
    row.multiplyAdds ? (row.multiplyAddsPerSecond / 1e9).toFixed(1) : "-",
    ...(row.ofCeiling === undefined ? [] : [row.multiplyAdds ? `${(100 * row.ofCeiling).toFixed(0)}%` : "-"]),
    row.bytes && row.milliseconds ? (row.bytes / row.milliseconds / 1e6).toFixed(1) : "-",
    ...(isOnGpu && row.kernel !== undefined ? [row.device ?? "cpu"] : []),
    formatName(row.operator),
    ...(row.kernel === undefined ? [] : [fusedWith(row), formatName(row.kernel)]),
  ]);
  return table([[...heads, ...names], ...cells], heads.length);
}

/** A profile as two tables. For a GPU it has each step's device. */
export function formatProfile({ ceiling, kernels, byOperator, total }: ProfileReport, isOnGpu = false): string[] {
  const names = [...(isOnGpu ? ["device"] : []), "operator", "fused with", "kernel"];
  const unit = "GMAC/s (billion float32 multiply-adds a second)";
  return [
    ...section("By kernel", formatRows(kernels, names, isOnGpu)),
    ...section("By operator", formatRows([...byOperator, total], ["operator"], isOnGpu)),
    ...(ceiling === undefined ? [] : ["", `One core's ceiling is ${(ceiling / 1e9).toFixed(1)} ${unit}.`]),
  ];
}
