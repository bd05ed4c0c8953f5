import { KernletError } from "@kernlet/tensor-types";

/** The default for the most bytes of a formatted statement. */
export const MAX_FORMATTED_BYTES = 4095;

/** The length of `text` in UTF-8. */
export function utf8Length(text: string): number {
  return /[\u0080-\uffff]/.test(text) ? new TextEncoder().encode(text).length : text.length;
}

/** Puts `indent` before every non-empty line but the first. */
export function indentRest(text: string, indent: string): string {
  return indent ? text.replace(/\n(?=[^\n])/g, `\n${indent}`) : text;
}

/** Puts `indent` before every non-empty line. Empty text becomes the indent alone. */
export function indentAll(text: string, indent: string): string {
  return (text.startsWith("\n") ? "" : indent) + indentRest(text, indent);
}

/** The name that a declaration gives its function, or `""` if it gives none. */
export function declaredName(declaration: string): string {
  const end = Math.max(declaration.indexOf("("), 0);
  let start = end;
  while (start > 0 && !" \t\n*".includes(declaration[start - 1])) start--;
  return declaration.slice(start, end);
}

/** Returns `text` if it is a string, so that a stray `undefined` never ends up in the source. */
export function checkText(text: string): string {
  if (typeof text === "string") return text;
  throw new KernletError("InvalidArgument", `source text must be a string, got ${typeof text}`);
}

/** Returns `text` if it takes at most `maxBytes`. */
export function checkFormatted(text: string, maxBytes: number): string {
  const bytes = utf8Length(checkText(text));
  if (bytes <= maxBytes) return text;
  throw new KernletError("StatementTooLong", `a formatted statement may take ${maxBytes} bytes, got ${bytes}`);
}

/** Returns `value` if it is a whole number from 0 to `most`. Infinity counts as whole. */
export function checkCount(name: string, value: number, most: number = Infinity): number {
  if ((Number.isInteger(value) || value === Infinity) && value >= 0 && value <= most) return value;
  throw new KernletError("InvalidArgument", `${name} must be a whole number from 0 to ${most}, got ${value}`);
}
