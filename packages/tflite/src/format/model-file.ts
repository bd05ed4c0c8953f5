import { type Bytes, plainBytes } from "@kernlet/graph/files";
import { KernletError } from "@kernlet/tensor-types";
import { damaged } from "../errors.ts";

const MIB = 2 ** 20;
/** A file's structure may unfold to this multiple of the file's size, and to at most `MOST_STRUCTURE` bytes. */
const MOST_GROWTH = 16;
const MOST_STRUCTURE = 256 * MIB;
const MOST_IMPLIED_DATA = 1024 * MIB;
/** The numbers of a file that is not in memory are read a page at a time, and up to `MOST_PAGES` are kept. */
const PAGE_BYTES = 4096;
const MOST_PAGES = 4096;
const WIDEST_NUMBER = 8;

function viewOf({ buffer, byteOffset, length }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, length);
}

/**
 * The bytes of an untrusted file, and an account of what reading them costs.
 * Any number of offsets may point at one table or vector, so bounds checks alone would not bound the work.
 */
export class ModelFile {
  readonly bytes: Bytes;
  readonly decoder: TextDecoder = new TextDecoder();
  /** Only a file in memory has one. */
  readonly #whole: DataView | undefined;
  readonly #pages = new Map<number, DataView>();
  #structure = 0;
  #impliedData = 0;

  constructor(bytes: Bytes) {
    this.bytes = plainBytes(bytes);
    this.#whole = this.bytes instanceof Uint8Array ? viewOf(this.bytes) : undefined;
  }

  /** Returns `start` if `length` bytes from there lie in the file. */
  check(start: number, length: number): number {
    if (start < 0) throw damaged("an offset points before the start of the file");
    if (start + length > this.bytes.length) {
      const problem = `it has ${this.bytes.length} bytes, but needs ${start + length}`;
      throw new KernletError("InvalidModel", `the model file is truncated, or an offset in it is damaged: ${problem}`);
    }
    return start;
  }

  /** A part of the file, which is read only when it is asked for. */
  part(start: number, length: number): Bytes {
    this.check(start, length);
    return { length, subarray: (from, to) => this.bytes.subarray(start + from, start + to) };
  }

  /** All of a part: a view of the file, or else a copy, which counts as structure. */
  read(part: Bytes): Uint8Array {
    if (!this.#whole) this.spend(part.length);
    return part.subarray(0, part.length);
  }

  uint8(at: number): number {
    return this.#viewOf(at, 1).getUint8(this.#placeOf(at));
  }

  uint16(at: number): number {
    return this.#viewOf(at, 2).getUint16(this.#placeOf(at), true);
  }

  uint32(at: number): number {
    return this.#viewOf(at, 4).getUint32(this.#placeOf(at), true);
  }

  int64(at: number): bigint {
    return this.#viewOf(at, 8).getBigInt64(this.#placeOf(at), true);
  }

  float32(at: number): number {
    return this.#viewOf(at, 4).getFloat32(this.#placeOf(at), true);
  }

  #viewOf(at: number, size: number): DataView {
    this.check(at, size);
    return this.#whole ?? this.#page(at - this.#placeOf(at));
  }

  /** Where a byte of the file lies in its view. */
  #placeOf(at: number): number {
    return this.#whole ? at : at % PAGE_BYTES;
  }

  #page(start: number): DataView {
    if (this.#pages.size > MOST_PAGES) this.#pages.clear();
    const end = Math.min(start + PAGE_BYTES + WIDEST_NUMBER, this.bytes.length);
    const page = this.#pages.get(start) ?? viewOf(this.bytes.subarray(start, end));
    this.#pages.set(start, page);
    return page;
  }

  /** Accounts for about this many bytes of objects made, or of data scanned. */
  spend(bytes: number): void {
    const limit = Math.min(MOST_GROWTH * this.bytes.length + MIB, MOST_STRUCTURE);
    this.#structure += bytes;
    if (this.#structure > limit) {
      throw new KernletError("LimitExceeded", `the model's structure unfolds to over the limit of ${limit} bytes`);
    }
  }

  /** Accounts for data that the file describes without holding it: state, and sparse tensors made dense. */
  imply(bytes: number): void {
    this.#impliedData += bytes;
    if (this.#impliedData > MOST_IMPLIED_DATA) {
      throw new KernletError(
        "LimitExceeded",
        `sparse and state tensors take over ${MOST_IMPLIED_DATA} bytes, the limit`,
      );
    }
  }
}
