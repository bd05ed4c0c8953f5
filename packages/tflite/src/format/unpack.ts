const STORED = 0;
const DEFLATED = 8;
const CRC_POLYNOMIAL = 0xedb88320;

/** What a zip archive says of one file's content. */
export interface Packing {
  readonly method: number;
  readonly crc: number;
  readonly size: number;
}

/** Browsers offer CRC-32 only inside `DecompressionStream`, which a worklet lacks and a stored file does not need. */
function crc32(bytes: Uint8Array): number {
  const table = new Int32Array(256).map((_, byte) => {
    let crc = byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
    return crc;
  });
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = (crc >>> 8) ^ table[(crc ^ bytes[i]) & 0xff];
  return ~crc >>> 0;
}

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

/** A file's content, tested against its size and checksum. */
export async function unpack(packed: Uint8Array, { method, crc, size }: Packing): Promise<Uint8Array> {
  if (method === DEFLATED) return inflate(packed, crc, size);
  if (method !== STORED) throw new Error(`compression method ${method} is not supported`);
  if (packed.length !== size) throw new Error("the archive is damaged");
  if (crc32(packed) !== crc) throw new Error("it is damaged: its checksum does not match");
  return packed;
}
