import type { Constant } from "@kernlet/runtime";

const WORDS_PER_LINE = 6;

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

  /** The constants' definitions. They are 64-bit words, since compilers take time and memory for each element. */
  definitions(): string[] {
    return [...this.names].map(([constant, name]) => {
      const words = new BigUint64Array(Math.ceil(constant.byteLength / 8));
      constant.write(new Uint8Array(words.buffer, 0, constant.byteLength));
      const lines: string[] = [];
      for (let at = 0; at < words.length; at += WORDS_PER_LINE) {
        const line = Array.from(words.subarray(at, at + WORDS_PER_LINE), (word) => `0x${word.toString(16)},`);
        lines.push(`  ${line.join(" ")}\n`);
      }
      return `static _Alignas(${this.alignment}) const uint64_t ${name}[${words.length}] = {\n${lines.join("")}};\n`;
    });
  }

  private aligned(bytes: number): number {
    return Math.ceil(bytes / this.alignment) * this.alignment;
  }
}
