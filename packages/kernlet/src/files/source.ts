import { KernletError, quote } from "@kernlet/tensor-types";
import { untilAborted } from "../abort.ts";

/** Where a model comes from. A string is a URL, or in Node a path. */
export type ModelSource = ArrayBufferLike | ArrayBufferView | Blob | Response | PromiseLike<Response> | URL | string;

/** How much of a model's files has been read, in bytes. */
export interface Progress {
  readonly loaded: number;
  /** Their size, where it is known. The last report always has it. It grows if the model names external data. */
  readonly total: number | undefined;
}

/** How to read a model's files, and to follow and end that. */
export interface ReadOptions {
  /** Ends the load, which then rejects with the signal's reason. It has no effect on a model that has loaded. */
  readonly signal?: AbortSignal;
  /** Called as the files arrive, and at least once. */
  readonly onProgress?: (progress: Progress) => void;
  /** The files with an ONNX model's weights, by the locations that it gives them. Others are looked for beside it. */
  readonly externalData?: Readonly<Record<string, ModelSource>>;
}

/** Up to this size, a file is copied or read whole. A larger one is left where it is, which spares its size in memory. */
export const SMALL_FILE_BYTES = 2 ** 24;

/** A file that is read in ranges. */
export interface OnDisk {
  readonly path: string;
  readonly length: number;
  /** Its first bytes. */
  readonly head: Uint8Array;
}

/** The caller's own bytes, which it may change once the model has loaded. */
export interface Borrowed {
  readonly borrowed: Uint8Array;
  readonly length: number;
}

/** A file, as plain data that can be sent to a worker. */
export type Content = Uint8Array | OnDisk | Borrowed;

/** A source that has been read. */
export interface Fetched {
  readonly content: Content;
  /** Finds the file with this path from its folder, if it has a folder. */
  readonly beside?: (names: readonly string[]) => Promise<ModelSource>;
}

/** Reads a source that is not in memory yet. A file on a disk is left there if it has over `mostBytes`. */
export type ReadSource = (source: ModelSource, options: ReadOptions, mostBytes: number) => Promise<Fetched>;

/** A file that no longer depends on what the caller does with its bytes. */
export function owned(content: Content): Content {
  try {
    return "borrowed" in content ? content.borrowed.slice() : content;
  } catch (cause) {
    throw new KernletError("OutOfMemory", `cannot copy the model's ${content.length} bytes`, { cause });
  }
}

/** Reports a file that is there in full. */
export function reportWhole<File extends Content>(content: File, { onProgress }: ReadOptions): File {
  onProgress?.({ loaded: content.length, total: content.length });
  return content;
}

/** The bytes of a model that the caller holds in memory, if it does. */
export function borrowedBytes(source: ModelSource): Uint8Array | undefined {
  const isView = ArrayBuffer.isView(source);
  if (!isView && !/ArrayBuffer]$/.test(Object.prototype.toString.call(source))) return undefined;
  const buffer = isView ? source.buffer : (source as ArrayBuffer);
  // A detached buffer has no length, and allows no view.
  if (buffer.byteLength === 0) return new Uint8Array();
  return isView ? new Uint8Array(buffer, source.byteOffset, source.byteLength) : new Uint8Array(buffer);
}

/** Node's `fetch` says only "fetch failed", and keeps the reason in the cause. */
function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error && error.cause.message
    ? `${error.message}: ${error.cause.message}`
    : error.message;
}

/** Does one step of reading a source. It fails with the signal's reason, or else with a `KernletError`. */
export async function reading<T>(source: unknown, { signal }: ReadOptions, step: () => T | PromiseLike<T>): Promise<T> {
  try {
    return await untilAborted(step(), signal);
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof KernletError) throw cause;
    const name = typeof source === "string" || source instanceof URL ? quote(String(source)) : "the model";
    throw new KernletError("LoadFailed", `cannot read ${name}: ${reasonOf(cause)}`, { cause });
  }
}
