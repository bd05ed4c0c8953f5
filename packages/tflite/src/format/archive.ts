import type { Bytes } from "@kernlet/graph/files";
import { quote } from "@kernlet/tensor-types";
import { ModelFile } from "./model-file.ts";
import { unpack } from "./unpack.ts";

// The records of a zip file: their signatures, their sizes without names and comments, and their fields' offsets.
const END = { signature: 0x06054b50, size: 22, entries: 10, directorySize: 12, directoryOffset: 16 } as const;
const ENTRY = {
  signature: 0x02014b50,
  size: 46,
  method: 10,
  crc: 16,
  packed: 20,
  unpacked: 24,
  lengths: 28,
  header: 42,
} as const;
const HEADER = { signature: 0x04034b50, size: 30, lengths: 26 } as const;
const LONGEST_COMMENT = 0xffff;

// ZIP64 puts two records before the end, and an entry's large numbers in an extra field.
const END_64 = { signature: 0x06064b50, size: 56, entries: 32, directorySize: 40, directoryOffset: 48 } as const;
const LOCATOR_64 = { signature: 0x07064b50, size: 20 } as const;
const EXTRA_64 = 1;
const SEE_EXTRA = 0xffffffff;

/** Where the directory ends, and what the record after it says. */
interface Directory {
  readonly end: number;
  readonly entries: number;
  readonly size: number;
  readonly offset: number;
}

function decodeText(bytes: Uint8Array): string {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    const text = decoder.decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // The decoder's own message differs from host to host.
  }
  throw new Error("it is not UTF-8 text");
}

/**
 * The zip archive at the end of a file. fflate would give wrong labels with no error:
 * it misreads an archive whose offsets leave the model out, and checks no checksum.
 */
export class Archive {
  readonly #file: ModelFile;
  readonly #mostUnpacked: number;
  #entries?: Map<string, number>;
  /** Offsets count from the start of the model or from that of the archive, as the writer pleased. */
  #origin = 0;
  #spent = 0;

  /** @param mostUnpacked How many bytes all the files that are read may have together. */
  constructor(bytes: Bytes, mostUnpacked: number) {
    this.#file = new ModelFile(bytes);
    this.#mostUnpacked = mostUnpacked;
  }

  #u64(at: number): number {
    return Number(BigInt.asUintN(64, this.#file.int64(at)));
  }

  /** A copy of some bytes, or of as many as the file has there. */
  #slice(start: number, end: number): Uint8Array {
    const { bytes } = this.#file;
    return bytes.subarray(Math.min(start, bytes.length), Math.min(end, bytes.length)).slice();
  }

  #holds(at: number, record: { signature: number; size: number }): boolean {
    return at >= 0 && at + record.size <= this.#file.bytes.length && this.#file.uint32(at) === record.signature;
  }

  #check(at: number, record: { signature: number; size: number }): number {
    if (this.#holds(at, record)) return at;
    throw new Error("the archive is damaged");
  }

  #directory(): Directory {
    const last = this.#file.bytes.length - END.size;
    let end = last;
    while (!this.#holds(end, END)) {
      if (--end < Math.max(0, last - LONGEST_COMMENT)) throw new Error("the file ends in no archive");
    }
    if (!this.#holds(end - LOCATOR_64.size, LOCATOR_64)) {
      const [size, offset] = [END.directorySize, END.directoryOffset].map((field) => this.#file.uint32(end + field));
      return { end, entries: this.#file.uint16(end + END.entries), size, offset };
    }
    // The locator's own offset is of no use while the origin is unknown.
    end = this.#check(end - LOCATOR_64.size - END_64.size, END_64);
    const [entries, size, offset] = [END_64.entries, END_64.directorySize, END_64.directoryOffset].map((field) =>
      this.#u64(end + field),
    );
    return { end, entries, size, offset };
  }

  /** Where each file's entry lies, by name. */
  #list(): Map<string, number> {
    const directory = this.#directory();
    let at = directory.end - directory.size;
    this.#origin = at - directory.offset;
    const entries = new Map<string, number>();
    const decoder = new TextDecoder();
    for (let left = directory.entries; left > 0; left--) {
      const name = this.#check(at, ENTRY) + ENTRY.size;
      const [nameLength, extra, comment] = [0, 2, 4].map((field) => this.#file.uint16(at + ENTRY.lengths + field));
      entries.set(decoder.decode(this.#slice(name, name + nameLength)), at);
      at = name + nameLength + extra + comment;
    }
    return entries;
  }

  /** An entry's unpacked size, packed size and header's offset, which is the order of ZIP64's extra field too. */
  #extentOf(entry: number): number[] {
    const numbers = [ENTRY.unpacked, ENTRY.packed, ENTRY.header].map((field) => this.#file.uint32(entry + field));
    let at = entry + ENTRY.size + this.#file.uint16(entry + ENTRY.lengths);
    const end = Math.min(at + this.#file.uint16(entry + ENTRY.lengths + 2), this.#file.bytes.length);
    while (at + 4 <= end && this.#file.uint16(at) !== EXTRA_64) at += 4 + this.#file.uint16(at + 2);
    at += 4;
    return numbers.map((number) => {
      if (number !== SEE_EXTRA) return number;
      at += 8;
      if (at > end) throw new Error("the archive is damaged");
      return this.#u64(at - 8);
    });
  }

  /** Whether the file ends in an archive without a comment, which is quick to tell. */
  get isPlainlyThere(): boolean {
    return this.#holds(this.#file.bytes.length - END.size, END);
  }

  /** @throws A plain `Error` if there is no sound archive, as do the other methods. */
  names(): string[] {
    this.#entries ??= this.#list();
    return [...this.#entries.keys()];
  }

  /** A copy of a file's content. */
  async read(name: string): Promise<Uint8Array> {
    this.#entries ??= this.#list();
    const entry = this.#entries.get(name);
    if (entry === undefined) throw new Error("the archive has no such file");
    const [size, packedSize, offset] = this.#extentOf(entry);
    const spent = this.#spent + Math.max(packedSize, size);
    if (spent > this.#mostUnpacked)
      throw new Error(`the archive unpacks to over the limit of ${this.#mostUnpacked} bytes`);
    this.#spent = spent;
    const header = this.#check(this.#origin + offset, HEADER);
    const start =
      header +
      HEADER.size +
      this.#file.uint16(header + HEADER.lengths) +
      this.#file.uint16(header + HEADER.lengths + 2);
    const packed = this.#slice(start, start + packedSize);
    return unpack(packed, {
      method: this.#file.uint16(entry + ENTRY.method),
      crc: this.#file.uint32(entry + ENTRY.crc),
      size,
    });
  }

  /** The lines of a UTF-8 file, with any line ends, and without a byte order mark. */
  async lines(name: string): Promise<string[]> {
    try {
      return decodeText(await this.read(name)).split(/\r\n?|\n/);
    } catch (error) {
      const { message, cause } = error as Error;
      // Node's streams keep the reason in the cause.
      throw new Error(`cannot read ${quote(name)}: ${message || (cause as Error)?.message}`);
    }
  }
}
