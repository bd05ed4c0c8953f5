import { KernletError, quote } from "@kernlet/tensor-types";

/** Where a model comes from. A string is a URL, or in Node a path. */
export type ModelSource = ArrayBufferLike | ArrayBufferView | Blob | Response | PromiseLike<Response> | URL | string;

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

/** The error for a source that cannot be read. */
export function unreadable(source: unknown, cause: unknown): KernletError {
  const name = typeof source === "string" || source instanceof URL ? quote(String(source)) : "the model";
  return new KernletError("LoadFailed", `cannot read ${name}: ${reasonOf(cause)}`, { cause });
}

/** Reads a source that is not in memory yet. */
export async function download(source: ModelSource): Promise<Uint8Array> {
  try {
    const body = await (typeof source === "string" || source instanceof URL ? fetch(source) : source);
    if (typeof body !== "object" || body === null || !("arrayBuffer" in body)) {
      throw new KernletError("InvalidArgument", "a model must be given as bytes, a URL, a Response or a Blob");
    }
    if ("ok" in body && !body.ok) {
      throw new KernletError(
        "LoadFailed",
        `the server answered HTTP ${body.status} for ${body.url ? quote(body.url) : "the model"}`,
      );
    }
    return new Uint8Array(await body.arrayBuffer());
  } catch (error) {
    throw error instanceof KernletError ? error : unreadable(source, error);
  }
}
