import { type FileFormat, identify } from "@kernlet/graph/files";
import { KernletError, quote } from "@kernlet/tensor-types";
import { namesIn } from "./location.ts";
import {
  borrowedBytes,
  type Content,
  type Fetched,
  type ModelSource,
  type Progress,
  type ReadOptions,
  type ReadSource,
  reading,
  reportWhole,
  SMALL_FILE_BYTES,
} from "./source.ts";

/** A model's file, and the way to those that it names. */
export interface Supply {
  readonly file: Content;
  /** Reads external data, given the least size of the file at each location. */
  external(sizes: ReadonlyMap<string, number>): Promise<ReadonlyMap<string, Content>>;
}

/** A supply whose format is known. */
export interface Identified extends Supply {
  readonly format: FileFormat;
}

/** The caller's bytes are copied at once, if they are few. */
export async function fetchOne(
  read: ReadSource,
  ...[source, options, mostBytes]: Parameters<ReadSource>
): Promise<Fetched> {
  const borrowed = borrowedBytes(source);
  if (!borrowed) return read(source, options, mostBytes);
  const { length } = borrowed;
  return { content: reportWhole(length > mostBytes ? { borrowed, length } : borrowed.slice(), options) };
}

async function fetchExternal(
  read: ReadSource,
  beside: Fetched["beside"],
  modelBytes: number,
  sizes: ReadonlyMap<string, number>,
  options: ReadOptions,
): Promise<Map<string, Content>> {
  const given = new Map(Object.entries(options.externalData ?? {}));
  // Every location is checked before any is read.
  const places = [...sizes].map(([location, size]) => {
    const names = given.has(location) ? [location] : namesIn(location);
    const source = given.get(names.join("/"));
    if (source !== undefined || beside) return { location, size, names, source };
    throw new KernletError("LoadFailed", `the model keeps weights in ${quote(location)}: pass it in externalData`);
  });
  const contents = new Map<string, Content>();
  let [before, after] = [modelBytes, places.reduce((sum, { size }) => sum + size, 0)];
  const mostBytes = after > SMALL_FILE_BYTES ? 0 : SMALL_FILE_BYTES;
  for (const { location, size, names, source } of places) {
    after -= size;
    const report = ({ loaded, total = Math.max(size, loaded) }: Progress): void =>
      options.onProgress?.({ loaded: before + loaded, total: before + total + after });
    const found = source ?? (await reading(location, options, () => beside?.(names)));
    const own = { signal: options.signal, onProgress: options.onProgress && report };
    const file = (await fetchOne(read, found as ModelSource, own, mostBytes)).content;
    contents.set(location, file);
    before += file.length;
  }
  return contents;
}

/** Reads external data once for all the devices that are tried, since a response cannot be read again. */
export function readingOnce({ file, external }: Supply): Supply {
  let contents: ReturnType<Supply["external"]> | undefined;
  return { file, external: (sizes) => (contents ??= external(sizes)) };
}

/** The format that a source's name suggests. It only says what code to fetch while the file is on its way. */
export function likelyFormat(source: ModelSource): FileFormat | undefined {
  // An audio worklet has no `URL` to test against.
  const name = typeof source === "string" ? source : String((source as Partial<URL> | null)?.href);
  return /\.(tflite|onnx)($|[?#])/.exec(name)?.[1] as FileFormat | undefined;
}

/** Reads a model's file, and finds its format by its content. */
export async function supplyOf(read: ReadSource, source: ModelSource, options: ReadOptions): Promise<Identified> {
  // A promised response may fail before its turn has come, or never get one.
  for (const other of Object.values(options.externalData ?? {})) Promise.resolve(other).catch(() => {});
  const { content: file, beside } = await fetchOne(read, source, options, SMALL_FILE_BYTES);
  // Bytes that have moved to a worker have no length any more.
  const { length } = file;
  const format = identify("head" in file ? file.head : "borrowed" in file ? file.borrowed : file);
  return { format, file, external: (sizes) => fetchExternal(read, beside, length, sizes, options) };
}
