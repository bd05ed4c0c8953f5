import { type Bytes, identify } from "@kernlet/graph/files";
import { damaged } from "../errors.ts";
import { Cursor } from "./file.ts";

const VARINT = 0;
const FIXED64 = 1;
const DELIMITED = 2;
const FIXED32 = 5;

const utf8 = /* @__PURE__ */ new TextDecoder("utf-8", { ignoreBOM: true });

/** Where a field's data lies in the file. */
export type Span = readonly [start: number, end: number];

/**
 * One message of a protocol buffer. It notes where its fields lie, and decodes each when it is asked for.
 * A field that is absent gives 0, "" or nothing, and of one that is repeated where it should not be, the last counts.
 */
export class Message {
  readonly cursor: Cursor;
  /** For each field in turn: its tag, and where its data starts and ends. */
  readonly #fields: number[] = [];

  constructor(cursor: Cursor, start: number, end: number) {
    this.cursor = cursor;
    for (cursor.at = start; cursor.at < end; ) {
      const tag = cursor.varint();
      const wire = tag & 7;
      const length = wire === DELIMITED ? cursor.integer() : wire === FIXED32 ? 4 : wire === FIXED64 ? 8 : -1;
      const from = cursor.at;
      if (wire === VARINT) cursor.varint();
      else if (length >= 0) cursor.at += length;
      if (tag < 8 || (wire !== VARINT && length < 0)) throw damaged(`there is no valid field before byte ${from}`);
      if (cursor.at > end) {
        throw damaged(end < cursor.bytes.length ? `the field at byte ${from} is too long` : "the file is truncated");
      }
      this.#fields.push(tag, from, cursor.at);
    }
  }

  has(field: number): boolean {
    return this.#fields.some((tag, i) => i % 3 === 0 && tag >>> 3 === field);
  }

  /** Where the bytes of a field lie, without reading them. */
  span(field: number): Span | undefined {
    return this.#each(field, DELIMITED, (start, end): Span => [start, end]).at(-1);
  }

  integer(field: number): number {
    return this.integers(field).at(-1) ?? 0;
  }

  /** Signed integers, as the nearest doubles. */
  integers(field: number): number[] {
    const numbers: number[] = [];
    this.#eachVarint(field, () => numbers.push(this.cursor.integer()));
    return numbers;
  }

  /** Integers as their lower and upper 32 bits in turn, which is how a 64-bit array holds them. */
  words(field: number): Int32Array {
    const words: number[] = [];
    this.#eachVarint(field, () => words.push(this.cursor.varint(), this.cursor.high));
    return Int32Array.from(words);
  }

  /** Where the floats of 4 or 8 bytes lie. A packed list is one span. */
  floatSpans(field: number, bytes: 4 | 8): Span[] {
    return this.#each(field, bytes === 4 ? FIXED32 : FIXED64, (start, end): Span => {
      if ((end - start) % bytes !== 0) throw damaged(`the floats at byte ${start} end in a part of one`);
      return [start, end];
    });
  }

  /** The bytes of some spans, one after another. One span may share the file's memory. */
  bytesAt(spans: readonly Span[]): Uint8Array {
    if (spans.length === 1) return this.cursor.range(...spans[0]);
    const bytes = new Uint8Array(spans.reduce((sum, [start, end]) => sum + end - start, 0));
    let at = 0;
    for (const [start, end] of spans) {
      bytes.set(this.cursor.range(start, end), at);
      at += end - start;
    }
    return bytes;
  }

  floats(field: number): number[] {
    return Array.from(new Float32Array(new Uint8Array(this.bytesAt(this.floatSpans(field, 4))).buffer));
  }

  string(field: number): string {
    return this.strings(field).at(-1) ?? "";
  }

  strings(field: number): string[] {
    // Browsers decode no shared memory, hence the copy.
    return this.#each(field, DELIMITED, (start, end) => utf8.decode(this.cursor.range(start, end).slice()));
  }

  message(field: number): Message | undefined {
    return this.messages(field).at(-1);
  }

  messages(field: number): Message[] {
    return this.#each(field, DELIMITED, (start, end) => new Message(this.cursor, start, end));
  }

  /** Decodes each occurrence of a field. Numbers of any kind may also come packed. */
  #each<T>(field: number, wire: number, decode: (start: number, end: number) => T): T[] {
    const fields = this.#fields;
    const found: T[] = [];
    for (let i = 0; i < fields.length; i += 3) {
      if (fields[i] >>> 3 !== field) continue;
      const own = fields[i] & 7;
      if (own !== wire && own !== DELIMITED) throw damaged(`the field at byte ${fields[i + 1]} has the wrong type`);
      found.push(decode(fields[i + 1], fields[i + 2]));
    }
    return found;
  }

  #eachVarint(field: number, readOne: () => void): void {
    const { cursor } = this;
    this.#each(field, VARINT, (start, end) => {
      for (cursor.at = start; cursor.at < end; ) readOne();
      if (cursor.at > end) throw damaged(`the integers at byte ${start} end in a part of one`);
    });
  }
}

/** The `ModelProto` that a file is. */
export function openModel(bytes: Bytes): Message {
  const cursor = new Cursor(bytes);
  identify(cursor.bytes, ["onnx"]);
  return new Message(cursor, 0, cursor.bytes.length);
}
