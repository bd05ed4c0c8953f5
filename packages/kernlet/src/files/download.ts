import { KernletError, quote } from "@kernlet/tensor-types";
import { Pieces } from "./pieces.ts";
import { type Fetched, type ModelSource, type ReadOptions, reading, reportWhole, SMALL_FILE_BYTES } from "./source.ts";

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
  const pieces = new Pieces(declared);
  try {
    for (;;) {
      const { done, value } = await reading(source, options, () => reader.read());
      if (done) break;
      const loaded = pieces.add(value);
      // Another origin hides its encoding, which shows only when more comes than was declared.
      if (loaded !== declared) options.onProgress?.({ loaded, total: loaded < declared ? declared : undefined });
    }
  } catch (error) {
    reader.cancel(error).catch(() => {});
    throw error;
  }
  return reading(source, options, () => pieces.joined());
}

/** The address that was asked for counts, since a redirect often leads to a store where files have no neighbours. */
function besideOf(source: ModelSource, body: Response | Blob): Fetched["beside"] {
  const url = typeof source === "string" || source instanceof URL ? source : "url" in body && body.url;
  if (!url || /^\s*(data|blob):/i.test(String(url))) return undefined;
  return async (names) => new URL(names.map(encodeURIComponent).join("/"), new Request(url).url);
}

/** Reads a URL, a `Response` or a `Blob`. */
export async function download(source: ModelSource, options: ReadOptions): Promise<Fetched> {
  const { signal, onProgress } = options;
  const body = await reading(source, options, () => open(source, signal));
  // Of a large response, `arrayBuffer` holds all chunks and then the whole.
  const bytes =
    "body" in body && body.body && (signal || onProgress || declaredLength(body) > SMALL_FILE_BYTES)
      ? await readInChunks(source, body, body.body, options)
      : new Uint8Array(await reading(source, options, () => body.arrayBuffer()));
  return { content: reportWhole(bytes, options), beside: besideOf(source, body) };
}
