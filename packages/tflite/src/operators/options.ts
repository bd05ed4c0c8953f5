import type { Attributes } from "@kernlet/graph";
import { unsupported } from "../errors.ts";
import type { Table } from "../format/flatbuffer.ts";

/** Our word for the value `code` of an enum. A value past the end of `words` is refused. */
export function choice<const T>(what: string, code: number, words: readonly T[]): T {
  if (code >= 0 && code < words.length) return words[code];
  throw unsupported(`${what} ${code}`);
}

/** The fused activation of a code. SIGN_BIT is refused. */
export function activationOf(code: number): string | undefined {
  return choice("fused activation", code, [undefined, "relu", "relu1", "relu6", "tanh"]);
}

export function activation(options: Table, field: number): string | undefined {
  return activationOf(options.byte(field));
}

/** The attributes of an operator whose first option, and the only one that matters, is a fused activation. */
export function activationOnly(options: Table): Attributes {
  return { activation: activation(options, 0) };
}

export function padding(options: Table, field: number): string {
  return choice("padding", options.byte(field), ["same", "valid"]);
}

/** `[height, width]`, from a width at `field` and a height in the next. */
export function pair(options: Table, field: number, fallback = 0): [number, number] {
  return [options.int32(field + 1, fallback), options.int32(field, fallback)];
}
