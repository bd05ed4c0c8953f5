import { KernletError, quote } from "@kernlet/tensor-types";
import { type ModelSource, type ReadOptions, reading, reportWhole } from "./source.ts";

async function open(source: ModelSource, signal?: AbortSignal): Promise<Response | Blob> {
  const body = await (typeof source === "string" || source instanceof URL ? fetch(source, { signal }) : source);
  if (typeof body !== "object" || body === null || !("arrayBuffer" in body)) {
    throw new KernletError("InvalidArgument", "a model must be given as bytes, a URL, a Response or a Blob");
  }
  if ("ok" in body && !body.ok) {
    throw new KernletError(
      "LoadFailed",
      `the server answered HTTP ${body.status} for ${body.url ? quote(body.url) : "the model"}`,
    );
  }
  return body;
}

/** The length of a compressed response says nothing about the file's. */
function declaredLength({ headers }: Response): number {
  return headers.has("content-encoding") ? 0 : Number(headers.get("content-length"));
}

async function readInChunks(
  source: ModelSource,
  response: Response,
  stream: ReadableStream<Uint8Array>,
  options: ReadOptions,
): Promise<Uint8Array> {
  const reader = await reading(source, options, () => stream.getReader());
  const declared = declaredLength(response);
  const chunks: Uint8Array[] = [];
  let loaded = 0;
  try {
    for (;;) {
      const { done, value } = await reading(source, options, () => reader.read());
      if (done) break;
      chunks.push(value);
      loaded += value.length;
      // Another origin hides its encoding, which shows only when more comes than was declared.
      if (loaded !== declared) options.onProgress?.({ loaded, total: loaded < declared ? declared : undefined });
    }
  } catch (error) {
    reader.cancel(error).catch(() => {});
    throw error;
  }
  const bytes = new Uint8Array(loaded);
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/** Reads a URL, a `Response` or a `Blob`. */
export async function download(source: ModelSource, options: ReadOptions): Promise<Uint8Array> {
  const { signal, onProgress } = options;
  const body = await reading(source, options, () => open(source, signal));
  const bytes =
    (signal || onProgress) && "body" in body && body.body
      ? await readInChunks(source, body, body.body, options)
      : new Uint8Array(await reading(source, options, () => body.arrayBuffer()));
  return reportWhole(bytes, options);
}
