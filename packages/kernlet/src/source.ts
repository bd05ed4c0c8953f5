import { KernletError, quote } from "@kernlet/tensor-types";

/** Where a model comes from. A string is a URL, or in Node a path. */
export type ModelSource = ArrayBufferLike | ArrayBufferView | Blob | Response | PromiseLike<Response> | URL | string;

/** The bytes of a model that the caller holds in memory, if it does. */
export function borrowedBytes(source: ModelSource): Uint8Array | undefined {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  return /ArrayBuffer]$/.test(Object.prototype.toString.call(source))
    ? new Uint8Array(source as ArrayBuffer)
    : undefined;
}

/** The error for a source that cannot be read. */
export function unreadable(source: unknown, cause: unknown): KernletError {
  const name = typeof source === "string" || source instanceof URL ? quote(String(source)) : "the model";
  return new KernletError("LoadFailed", `cannot read ${name}: ${cause instanceof Error ? cause.message : cause}`, {
    cause,
  });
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
