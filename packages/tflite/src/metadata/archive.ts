import { quote } from "@kernlet/tensor-types";

/** The most bytes that the files read from one archive may unpack to, together. */
const MOST_UNPACKED = 16 * 2 ** 20;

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
const STORED = 0;
const DEFLATED = 8;

/** Inflates through gzip's framing, which every host reads, and which has the host check the checksum and the size. */
async function inflate(packed: Uint8Array, crc: number, size: number): Promise<Uint8Array> {
  const framed = new Uint8Array(packed.length + 18);
  framed.set([0x1f, 0x8b, DEFLATED]);
  framed.set(packed, 10);
  framed.set(new Uint8Array(Uint32Array.of(crc, size).buffer), packed.length + 10);
  const { readable, writable } = new DecompressionStream("gzip");
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  // The reader gets the same errors.
  Promise.allSettled([writer.write(framed), writer.close()]);
  const bytes = new Uint8Array(size);
  for (let at = 0; ; ) {
    const { value } = await reader.read();
    if (!value) return bytes;
    if (at + value.length > size) {
      await reader.cancel();
      throw new Error("it unpacks to more than its stated size");
    }
    bytes.set(value, at);
    at += value.length;
  }
}

/**
 * The zip archive at the end of a model's file. fflate would give wrong labels with no error:
 * it misreads an archive whose offsets leave the model out, and checks no checksum.
 */
export class Archive {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #entries?: Map<string, number>;
  /** Offsets count from the start of the model or from that of the archive, as the writer pleased. */
  #origin = 0;
  #spent = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  #u16(at: number): number {
    return this.#view.getUint16(at, true);
  }

  #u32(at: number): number {
    return this.#view.getUint32(at, true);
  }

  #check(at: number, record: { signature: number; size: number }): number {
    if (at >= 0 && at + record.size <= this.#bytes.length && this.#u32(at) === record.signature) return at;
    throw new Error("the archive is damaged");
  }

  /** Where each file's entry lies, by name. */
  #list(): Map<string, number> {
    const last = this.#bytes.length - END.size;
    let end = last;
    while (this.#u32(end) !== END.signature) {
      if (--end < Math.max(0, last - LONGEST_COMMENT)) throw new Error("the model's file ends in no archive");
    }
    let at = end - this.#u32(end + END.directorySize);
    this.#origin = at - this.#u32(end + END.directoryOffset);
    const entries = new Map<string, number>();
    const decoder = new TextDecoder();
    for (let left = this.#u16(end + END.entries); left > 0; left--) {
      const name = this.#check(at, ENTRY) + ENTRY.size;
      const [nameLength, extra, comment] = [0, 2, 4].map((field) => this.#u16(at + ENTRY.lengths + field));
      entries.set(decoder.decode(this.#bytes.slice(name, name + nameLength)), at);
      at = name + nameLength + extra + comment;
    }
    return entries;
  }

  async #unpack(name: string): Promise<Uint8Array> {
    this.#entries ??= this.#list();
    const entry = this.#entries.get(name);
    if (entry === undefined) throw new Error("the archive has no such file");
    const [packedSize, size] = [this.#u32(entry + ENTRY.packed), this.#u32(entry + ENTRY.unpacked)];
    const spent = this.#spent + Math.max(packedSize, size);
    if (spent > MOST_UNPACKED) throw new Error(`the archive unpacks to over the limit of ${MOST_UNPACKED} bytes`);
    this.#spent = spent;
    const header = this.#check(this.#origin + this.#u32(entry + ENTRY.header), HEADER);
    const start = header + HEADER.size + this.#u16(header + HEADER.lengths) + this.#u16(header + HEADER.lengths + 2);
    const packed = this.#bytes.slice(start, start + packedSize);
    const method = this.#u16(entry + ENTRY.method);
    if (method === DEFLATED) return inflate(packed, this.#u32(entry + ENTRY.crc), size);
    if (method !== STORED) throw new Error(`compression method ${method} is not supported`);
    if (packed.length !== size) throw new Error("the archive is damaged");
    return packed;
  }

  /** The lines of a text file, with any line ends, and without a byte order mark or empty lines at the end. */
  async lines(name: string): Promise<string[]> {
    try {
      const lines = new TextDecoder().decode(await this.#unpack(name)).split(/\r\n?|\n/);
      return lines.slice(0, lines.findLastIndex(Boolean) + 1);
    } catch (error) {
      const { message, cause } = error as Error;
      // Node's streams keep the reason in the cause.
      throw new Error(`cannot read ${quote(name)}: ${message || (cause as Error)?.message}`);
    }
  }
}
