import type { Constant } from "@kernlet/runtime";

const WORDS_PER_LINE = 6;
/** A word takes at most 21 characters, so this many fit one chunk of a file. */
const WORDS_PER_PIECE = 4096 * WORDS_PER_LINE;

/** Where some bytes lie: at an offset in the arena, or in one of the constant arrays. */
export interface Location {
  readonly base: string;
  readonly offset: number;
  readonly bytes: number;
}

/** The C expression for a location's address. */
export function addressOf({ base, offset }: Pick<Location, "base" | "offset">): string {
  return offset === 0 ? base : `${base === "arena" ? "" : "(const unsigned char *)"}${base} + ${offset}`;
}

/** The position of the first of some values that does not fit its place, or -1. */
export function firstResized(places: readonly Location[], values: readonly Location[]): number {
  return places.findIndex(({ bytes }, i) => bytes !== values[i].bytes);
}

function linesOf(words: BigUint64Array): string {
  let text = "";
  for (let at = 0; at < words.length; at++) {
    const column = at % WORDS_PER_LINE;
    const endsLine = column === WORDS_PER_LINE - 1 || at === words.length - 1;
    text += `${column === 0 ? "  " : " "}0x${words[at].toString(16)},${endsLine ? "\n" : ""}`;
  }
  return text;
}

/** Lays out the arena, and gathers the constants. Kernels work at the arena's start, and what must outlast them follows. */
export class Memory {
  private readonly alignment: number;
  private readonly names = new Map<Constant, string>();
  private end: number;

  constructor(workingBytes: number, alignment: number) {
    this.alignment = alignment;
    this.end = this.aligned(workingBytes);
  }

  get arenaBytes(): number {
    return Math.max(this.end, this.alignment);
  }

  get constantBytes(): number {
    return [...this.names.keys()].reduce((sum, { byteLength }) => sum + 8 * Math.ceil(byteLength / 8), 0);
  }

  /** A place in the arena that nothing else uses. */
  reserve(bytes: number): Location {
    const offset = this.end;
    this.end += this.aligned(bytes);
    return { base: "arena", offset, bytes };
  }

  locate(constant: Constant): Location {
    const base = this.names.get(constant) ?? `weights_${this.names.size}`;
    if (constant.byteLength > 0) this.names.set(constant, base);
    return { base: constant.byteLength > 0 ? base : "arena", offset: 0, bytes: constant.byteLength };
  }

  /** The constants' definitions, in short pieces. They are 64-bit words, since compilers take time and memory for each element. */
  *definitions(): Generator<string> {
    for (const [constant, name] of this.names) {
      const words = new BigUint64Array(Math.ceil(constant.byteLength / 8));
      constant.write(new Uint8Array(words.buffer, 0, constant.byteLength));
      yield `static _Alignas(${this.alignment}) const uint64_t ${name}[${words.length}] = {\n`;
      for (let at = 0; at < words.length; at += WORDS_PER_PIECE)
        yield linesOf(words.subarray(at, at + WORDS_PER_PIECE));
      yield "};\n\n";
    }
  }

  private aligned(bytes: number): number {
    return Math.ceil(bytes / this.alignment) * this.alignment;
  }
}
