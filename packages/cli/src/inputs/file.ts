import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";

/** A file of which only the parts that are asked for are read. */
export interface InputFile {
  readonly size: number;
  whole(): Promise<Buffer>;
  /** The bytes before `end`, or as many as there are. */
  range(start: number, end: number): Promise<Buffer>;
}

/** Opens a file. A pipe gives its bytes only once, so it is read at once. */
export async function openInputFile(path: string): Promise<InputFile> {
  const status = await stat(path);
  if (status.isFile()) {
    return {
      size: status.size,
      whole: () => readFile(path),
      range: (start, end) => buffer(createReadStream(path, { start, end: end - 1 })),
    };
  }
  const bytes = await readFile(path);
  return { size: bytes.length, whole: async () => bytes, range: async (start, end) => bytes.subarray(start, end) };
}
