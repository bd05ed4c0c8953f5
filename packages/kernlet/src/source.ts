import { KernletError, quote } from "@kernlet/tensor-types";
import { untilAborted } from "./abort.ts";

/** Where a model comes from. A string is a URL, or in Node a path. */
export type ModelSource = ArrayBufferLike | ArrayBufferView | Blob | Response | PromiseLike<Response> | URL | string;

/** How much of a model's file has been read, in bytes. */
export interface Progress {
  readonly loaded: number;
  /** The file's size, where it is known. The last report always has it. */
  readonly total: number | undefined;
}

/** How to follow, and to end, the reading of a model. */
export interface ReadOptions {
  /** Ends the load, which then rejects with the signal's reason. It has no effect on a model that has loaded. */
  readonly signal?: AbortSignal;
  /** Called as the file arrives, and at least once. */
  readonly onProgress?: (progress: Progress) => void;
}

/** Reads a source that is not in memory yet. */
export type ReadSource = (source: ModelSource, options: ReadOptions) => Promise<Uint8Array>;

/** Reports a file that came in one piece. */
export function reportWhole(bytes: Uint8Array, { onProgress }: ReadOptions): Uint8Array {
  onProgress?.({ loaded: bytes.length, total: bytes.length });
  return bytes;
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
