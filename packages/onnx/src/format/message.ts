import { graphLimits } from "@kernlet/graph";
import { type Bytes, identify } from "@kernlet/graph/files";
import { damaged, overLimit } from "../errors.ts";
import { COST } from "./budget.ts";
import { Cursor, type Stored } from "./file.ts";

const VARINT = 0;
const FIXED64 = 1;
const DELIMITED = 2;
const FIXED32 = 5;

const MOST_RUNS = 2_000_000;

const utf8 = /* @__PURE__ */ new TextDecoder("utf-8", { ignoreBOM: true });

/** Moves the cursor from a field's tag to its end, and returns where its data starts. */
function passData(cursor: Cursor, tag: number): number {
  const wire = tag & 7;
  const length = wire === DELIMITED ? cursor.integer() : wire === FIXED32 ? 4 : wire === FIXED64 ? 8 : -1;
  const start = cursor.at;
  if (tag < 8 || (wire !== VARINT && length < 0)) throw damaged(`there is no valid field before byte ${start}`);
  if (wire === VARINT) cursor.varint();
  else cursor.at += length;
  return start;
}

/**
 * One message of a protocol buffer. It notes where its fields lie, and decodes each when it is asked for.
 * A field that is absent gives 0, "" or nothing, and of one that is repeated where it should not be, the last counts.
 */
export class Message {
  readonly cursor: Cursor;
  /** Where it starts in the file, which tells it from all others. */
  readonly start: number;
  /** For each run of fields with one tag: the tag, and where the run starts and ends. So a long list costs little. */
  readonly #runs: number[] = [];

  constructor(cursor: Cursor, start: number, end: number) {
    const runs = this.#runs;
    this.cursor = cursor;
    this.start = start;
    cursor.budget.spend(COST.message);
    for (cursor.at = start; cursor.at < end; ) {
      const from = cursor.at;
      const tag = cursor.varint();
      passData(cursor, tag);
      if (cursor.at > end) {
        throw damaged(end < cursor.bytes.length ? `the field at byte ${from} is too long` : "the file is truncated");
      }
      cursor.budget.walk(1);
      if (runs.length > 0 && runs[runs.length - 3] === tag) runs[runs.length - 1] = cursor.at;
      else {
        cursor.budget.spend(COST.run);
        if (runs.push(tag, from, cursor.at) > 3 * MOST_RUNS)
          throw overLimit("the number of fields in a message", MOST_RUNS);
      }
    }
  }

  has(field: number): boolean {
    this.cursor.budget.walk(this.#runs.length / 3);
    return this.#runs.some((tag, i) => i % 3 === 0 && tag >>> 3 === field);
  }

  /** The bytes of a field, without reading them. */
  stored(field: number): Stored {
    let [from, to] = [0, 0];
    this.#each(field, DELIMITED, (start, end) => {
      [from, to] = [start, end];
    });
    return this.cursor.stored(from, to - from);
  }

  /** The bytes of a list of floats, without reading them. If it is packed, they may share the file's memory. */
  storedFloats(field: number, width: 4 | 8): Stored {
    const { cursor } = this;
    const wire = width === 4 ? FIXED32 : FIXED64;
    let [first, pieces, length] = [0, 0, 0];
    this.#each(field, wire, (start, end) => {
      if ((end - start) % width !== 0) throw damaged(`the floats at byte ${start} end in a part of one`);
      if (pieces++ === 0) first = start;
      length += end - start;
    });
    const gather = (): Uint8Array => {
      const words = new Int32Array(length / 4);
      let count = 0;
      this.#each(field, wire, (start, end) => {
        for (cursor.at = start; cursor.at < end; ) words[count++] = cursor.fixed32();
      });
      return new Uint8Array(words.buffer);
    };
    return pieces === 1 ? cursor.stored(first, length) : { length, read: gather };
  }

  /** The bytes that a list of integers has in an array of this width, without reading them into one. */
  storedIntegers(field: number, width: number): Stored {
    const { cursor } = this;
    let count = 0;
    this.#eachVarint(field, () => {
      cursor.varint();
      count++;
    });
    const read = (): Uint8Array => {
      const bytes = new Uint8Array(count * width);
      const array = width === 1 ? bytes : new (width === 2 ? Uint16Array : Int32Array)(bytes.buffer);
      let at = 0;
      this.#eachVarint(field, () => {
        array[at++] = cursor.varint();
        if (width === 8) array[at++] = cursor.high;
      });
      return bytes;
    };
    return { length: count * width, read };
  }

  integer(field: number): number {
    let last = 0;
    this.#eachVarint(field, () => {
      last = this.cursor.integer();
    });
    return last;
  }

  /** Signed integers, as the nearest doubles. */
  integers(field: number): number[] {
    const numbers: number[] = [];
    this.#eachVarint(field, () => {
      this.cursor.budget.spend(COST.number);
      numbers.push(this.cursor.integer());
    });
    return numbers;
  }

  /** Integers as their lower and upper 32 bits in turn, which is how a 64-bit array holds them. */
  words(field: number): Int32Array {
    const { length, read } = this.storedIntegers(field, 8);
    this.cursor.budget.spend(length);
    return new Int32Array(read().buffer);
  }

  floats(field: number): number[] {
    const { length, read } = this.storedFloats(field, 4);
    this.cursor.budget.spend((length / 4) * COST.number);
    return Array.from(new Float32Array(read().slice().buffer));
  }

  string(field: number): string {
    return this.strings(field).at(-1) ?? "";
  }

  strings(field: number): string[] {
    const strings: string[] = [];
    this.#each(field, DELIMITED, (start, end) => {
      this.cursor.budget.spend(COST.string + end - start);
      // Browsers decode no shared memory, hence the copy.
      strings.push(utf8.decode(this.cursor.range(start, end).slice()));
    });
    return strings;
  }

  message(field: number): Message | undefined {
    return this.messages(field).at(-1);
  }

  messages(field: number): Message[] {
    const messages: Message[] = [];
    this.#each(field, DELIMITED, (start, end) => {
      if (messages.push(new Message(this.cursor, start, end)) > graphLimits.nodes) {
        throw overLimit("the number of nodes, tensors or other items in a list", graphLimits.nodes);
      }
    });
    return messages;
  }

  /** Visits the data of each occurrence of a field. Numbers of any kind may also come packed. */
  #each(field: number, wire: number, visit: (start: number, end: number) => void): void {
    const { cursor } = this;
    const runs = this.#runs;
    cursor.budget.walk(runs.length / 3);
    for (let i = 0; i < runs.length; i += 3) {
      if (runs[i] >>> 3 !== field) continue;
      const own = runs[i] & 7;
      if (own !== wire && own !== DELIMITED) throw damaged(`the field at byte ${runs[i + 1]} has the wrong type`);
      for (let at = runs[i + 1]; at < runs[i + 2]; ) {
        cursor.budget.walk(1);
        cursor.at = at;
        const start = passData(cursor, cursor.varint());
        at = cursor.at;
        visit(start, at);
      }
    }
  }

  #eachVarint(field: number, readOne: () => void): void {
    const { cursor } = this;
    this.#each(field, VARINT, (start, end) => {
      cursor.budget.walk(end - start);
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
