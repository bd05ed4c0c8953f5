import { quote } from "@kernlet/tensor-types";

/** Escapes, as JSON would, the characters that a terminal acts on or that reorder the text around them. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Control}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** A name from a model or a user: bare if it is plain, and otherwise quoted. */
export function formatName(name: string): string {
  return /^[\w./:;+-]+( [\w./:;+-]+)*$/.test(name) && name.length <= 200 ? name : quote(name);
}

/** A number to at most `digits` significant digits. */
export function formatNumber(value: number, digits = 6): string {
  return String(Number(value.toPrecision(digits)));
}

/** A whole number with its thousands apart. */
export function formatCount(count: number): string {
  return count.toLocaleString("en-US");
}

/** A size in decimal units. */
export function formatBytes(bytes: number): string {
  const power = [3, 2, 1].find((power) => bytes >= 1000 ** power) ?? 0;
  return `${formatNumber(bytes / 1000 ** power, 3)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** A duration to three digits. */
export function formatMilliseconds(milliseconds: number): string {
  return `${formatNumber(milliseconds, 3)} ms`;
}

/** Lines rows up in columns. The first `numericColumns` are aligned to the right. */
export function table(rows: readonly (readonly string[])[], numericColumns = 0): string[] {
  const widths: number[] = [];
  for (const row of rows) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, cell.length);
  return rows.map((row) =>
    row
      .map((cell, i) => (i < numericColumns ? cell.padStart(widths[i]) : cell.padEnd(widths[i])))
      .join("  ")
      .trimEnd(),
  );
}

export function indent(line: string): string {
  return `  ${line}`;
}

/** A titled block after an empty line, or nothing if it has no lines. */
export function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ["", title, ...lines.map(indent)];
}
