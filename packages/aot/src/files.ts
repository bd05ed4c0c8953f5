/** The most bytes that one chunk of a file has. */
const CHUNK_BYTES = 2 ** 20;

/**
 * The content of some files by name, in chunks of at most 1 MiB. Weights are packed while a file is read, one constant
 * at a time, and anew each time that it is read.
 */
export type Files = Readonly<Record<string, Iterable<Uint8Array>>>;

/** A part of a file, of any size. */
export type Piece = string | Uint8Array;

/** A file whose pieces are made only while it is read. */
export function streamed(pieces: () => Iterable<Piece>): Iterable<Uint8Array> {
  return {
    *[Symbol.iterator](): Generator<Uint8Array> {
      for (const piece of pieces()) {
        const bytes = typeof piece === "string" ? Buffer.from(piece) : piece;
        for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
      }
    },
  };
}

/** A file that holds no weights, and so is made at once. */
export function fileOf(...pieces: readonly Piece[]): Iterable<Uint8Array> {
  return streamed(() => pieces);
}
