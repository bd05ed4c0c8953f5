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

/** Prints a command's result, as the lines that `format` makes of it or as JSON, which an `indent` of 0 puts on one line. */
export function printReport<Report>(
  terminal: Terminal,
  { json }: ReportOptions,
  report: Report,
  format: (report: Report) => string[],
  indent: number = 2,
): void {
  terminal.out(`${json ? formatJson(report, indent) : format(report).map(printable).join("\n")}\n`);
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
