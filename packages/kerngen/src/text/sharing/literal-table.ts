import { KernelBuffer } from "../../ir/buffer.ts";
import type { Memory } from "../../ir/nodes.ts";
import { constant, type Value } from "../../ir/value.ts";

/** A uniform buffer is an array of vectors. */
const WORDS_IN_VECTOR = 4;

/** One literal's bits in each of the kernels that share a shader. */
export type Column = readonly number[];

export function isSame(column: Column): boolean {
  return column.every((bits) => bits === column[0]);
}

/** Gives the literals that differ between kernels a place in a uniform buffer, while their common kernel is built. */
export class LiteralTable {
  readonly memory: Memory & { length: number };
  private readonly columns: Column[] = [];
  private readonly words = new Map<string, Value>();
  /** The first word with each pattern of differences between the kernels, and its number in the first kernel. */
  private readonly bases = new Map<string, readonly [word: Value, first: number]>();

  constructor(position: number) {
    this.memory = { name: "literals", element: "i32", role: "input", isUniform: true, position, length: 0 };
  }

  /** A literal as an i32. */
  read(column: Column): Value {
    if (isSame(column)) return constant("i32", column[0]);
    const key = column.join();
    let word = this.words.get(key);
    if (!word) {
      word = new KernelBuffer(this.memory, "i32").uniform(this.columns.length);
      this.words.set(key, word);
      this.memory.length = this.columns.push(column);
    }
    return word;
  }

  /** A literal as a word plus a constant. The offsets of unrolled code then need only one word. */
  readOffset(column: Column): [word: Value | undefined, rest: number] {
    if (isSame(column)) return [undefined, column[0]];
    const key = column.map((bits) => (bits - column[0]) | 0).join();
    const base = this.bases.get(key) ?? [this.read(column), column[0]];
    this.bases.set(key, base);
    return [base[0], (column[0] - base[1]) | 0];
  }

  /** The content of the buffer for one of the kernels. */
  wordsOf(kernel: number): Uint32Array {
    const words = new Uint32Array(Math.ceil(this.columns.length / WORDS_IN_VECTOR) * WORDS_IN_VECTOR);
    words.set(this.columns.map((column) => column[kernel]));
    return words;
  }
}
