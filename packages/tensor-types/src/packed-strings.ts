import { KernletError } from "./errors.ts";

/**
 * Lays strings out as TensorFlow Lite does: an int32 count N, N + 1 int32 offsets, then the bytes.
 * Text is written as UTF-8; a `Uint8Array` is written as it is.
 * @throws `OutOfMemory` from 2 GiB on, where the offsets would wrap.
 */
export function packStrings(strings: readonly (string | Uint8Array)[]): Uint8Array {
  const encoder = new TextEncoder();
  const pieces = strings.map((item) => (typeof item === "string" ? encoder.encode(item) : item));
  let offset = 4 * (pieces.length + 2);
  const length = pieces.reduce((sum, piece) => sum + piece.length, offset);
  if (length >= 2 ** 31)
    throw new KernletError("OutOfMemory", `packed strings must be under 2 GiB, got ${length} bytes`);
  const packed = new Uint8Array(length);
  const header = new DataView(packed.buffer);
  header.setInt32(0, pieces.length, true);
  header.setInt32(4, offset, true);
  pieces.forEach((piece, index) => {
    packed.set(piece, offset);
    offset += piece.length;
    header.setInt32(4 * (index + 2), offset, true);
  });
  return packed;
}

/**
 * The bytes of each packed string, as views into `packed`.
 * @param expectedCount The element count of the tensor's shape, if known.
 * @throws `MalformedStrings` if the count or an offset is wrong.
 */
export function unpackStringBytes(packed: Uint8Array, expectedCount?: number): Uint8Array[] {
  const malformed = (problem: string): KernletError =>
    new KernletError("MalformedStrings", `packed strings: ${problem}`);
  if (packed.length < 8) throw malformed(`${packed.length} bytes are too few for a header`);
  const header = new DataView(packed.buffer, packed.byteOffset, packed.length);
  const count = header.getInt32(0, true);
  if (count !== (expectedCount ?? count)) throw malformed(`expected ${expectedCount} strings, got ${count}`);
  let start = 4 * (count + 2);
  if (count < 0 || start > packed.length) throw malformed(`${packed.length} bytes cannot hold ${count} strings`);
  if (header.getInt32(4, true) !== start) throw malformed(`the first offset must be ${start}`);
  return Array.from({ length: count }, (_, index) => {
    const end = header.getInt32(4 * (index + 2), true);
    if (end < start || end > packed.length) throw malformed(`string ${index} spans bytes ${start} to ${end}`);
    const piece = packed.subarray(start, end);
    start = end;
    return piece;
  });
}

/**
 * Packed strings as text. A leading BOM is kept; bytes that are not UTF-8 become U+FFFD.
 * @throws `MalformedStrings` as {@link unpackStringBytes} does.
 */
export function unpackStrings(packed: Uint8Array, expectedCount?: number): string[] {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return unpackStringBytes(packed, expectedCount).map((piece) => decoder.decode(piece));
}
