import { printable } from "./text.ts";

/** Where a command writes. */
export interface Terminal {
  out(text: string): void;
  error(text: string): void;
  /** Whether `error` goes to a screen, where a line can be redrawn. */
  readonly interactive?: boolean;
}

/** The option that every command has. */
export interface ReportOptions {
  readonly json?: boolean;
}

/** JSON that is safe on a terminal. Numbers that JSON cannot hold are written as strings. */
function formatJson(report: unknown, indent: number): string {
  const exact = (_: string, value: unknown): unknown => {
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
  };
  return JSON.stringify(report, exact, indent).split("\n").map(printable).join("\n");
}

/** Prints a command's result, as JSON or as the lines that `format` makes of it. */
export function printReport<Report>(
  terminal: Terminal,
  { json }: ReportOptions,
  report: Report,
  format: (report: Report) => string[],
): void {
  terminal.out(`${json ? formatJson(report, 2) : format(report).map(printable).join("\n")}\n`);
}

/** Prints one of a series of results. As JSON, each takes one line. */
export function printRecord(
  terminal: Terminal,
  { json }: ReportOptions,
  record: unknown,
  format: () => string[],
): void {
  terminal.out(`${json ? formatJson(record, 0) : format().map(printable).join("\n")}\n`);
}

/** Prints an error or a warning, in one line. */
export function printError(
  terminal: Terminal,
  { json }: ReportOptions,
  severity: "error" | "warning",
  fault: { readonly code: string; readonly message: string; readonly file?: string },
): void {
  terminal.error(`${json ? formatJson({ [severity]: fault }, 0) : `${severity}: ${printable(fault.message)}`}\n`);
}
