import { printable } from "./text.ts";

/** Where a command writes. */
export interface Terminal {
  out(text: string): void;
  error(text: string): void;
}

/** The option that every command has. */
export interface ReportOptions {
  readonly json?: boolean;
}

/** JSON that is safe on a terminal. Numbers that JSON cannot hold are written as strings. */
export function formatJson(report: unknown): string {
  const exact = (_: string, value: unknown): unknown => {
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
  };
  return JSON.stringify(report, exact, 2).split("\n").map(printable).join("\n");
}

/** Prints a command's result, as JSON or as the lines that `format` makes of it. All results pass through here. */
export function printReport<Report>(
  terminal: Terminal,
  { json }: ReportOptions,
  report: Report,
  format: (report: Report) => string[],
): void {
  terminal.out(`${json ? formatJson(report) : format(report).map(printable).join("\n")}\n`);
}
