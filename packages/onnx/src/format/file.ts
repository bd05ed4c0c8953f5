import { type Bytes, plainBytes } from "@kernlet/graph/files";
import { damaged } from "../errors.ts";
import { Budget } from "./budget.ts";

/** Bytes that are read only when they are needed. */
export interface Stored {
  readonly length: number;
  read(): Uint8Array;
  /** Reads some of them, if they lie in one piece. */
  part?(start: number, end: number): Uint8Array;
}

/** How much is read at a time of a file that is not in memory. Weights are larger, and so are skipped unread. */
const WINDOW_BYTES = 2 ** 13;

/** Reads the numbers of a protocol buffer from a position that moves on. */
export class Cursor {
  readonly bytes: Bytes;
  readonly budget: Budget;
  at = 0;
  /** The upper 32 bits of the last varint. */
  high = 0;
  #window: Uint8Array;
  #start = 0;

  constructor(bytes: Bytes) {
    this.bytes = plainBytes(bytes);
    this.budget = new Budget(this.bytes.length);
    this.#window = this.bytes instanceof Uint8Array ? this.bytes : new Uint8Array();
  }

  /** The lower 32 bits of a varint, with no sign. */
  varint(): number {
    let low = 0;
    this.high = 0;
    for (let shift = 0; shift < 70; shift += 7) {
      const byte = this.#byte();
      if (shift < 32) low |= (byte & 127) << shift;
      if (shift === 28) this.high = (byte & 127) >> 4;
      else if (shift > 28) this.high |= (byte & 127) << (shift - 32);
      if (byte < 128) return low >>> 0;
    }
    throw damaged(`the number before byte ${this.at} has no end`);
  }

  /** A signed varint, as the nearest double. */
  integer(): number {
    const low = this.varint();
    return this.high === 0 ? low : this.high * 2 ** 32 + low;
  }

  /** Four bytes, with the lowest first. */
  fixed32(): number {
    return this.#byte() | (this.#byte() << 8) | (this.#byte() << 16) | (this.#byte() << 24);
  }

  /** Some bytes, which may share the file's memory. */
  range(start: number, end: number): Uint8Array {
    const isNear = start >= this.#start && end <= this.#start + this.#window.length;
    return isNear ? this.#window.subarray(start - this.#start, end - this.#start) : this.bytes.subarray(start, end);
  }

  /** Some bytes, without reading them. */
  stored(start: number, length: number): Stored {
    const part = (from: number, to: number): Uint8Array => this.range(start + from, start + to);
    return { length, read: () => part(0, length), part };
  }

  #byte(): number {
    const byte = this.#window[this.at - this.#start] ?? this.#moveWindow();
    this.at++;
    return byte;
  }

  #moveWindow(): number {
    if (this.at >= this.bytes.length) throw damaged("the file is truncated");
    this.#window = this.bytes.subarray(this.at, Math.min(this.at + WINDOW_BYTES, this.bytes.length));
    this.#start = this.at;
    return this.#window[0];
  }
}
