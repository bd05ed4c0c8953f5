import { HEAD_BYTES } from "@kernlet/graph/files";
import { disposer } from "@kernlet/runtime/caller";
import { KernletError, quote } from "@kernlet/tensor-types";
import { outsideFolder } from "../files/location.ts";
import type { OpenFile } from "../files/model-files.ts";
import { type Content, type Fetched, type OnDisk, type ReadOptions, reading, reportWhole } from "../files/source.ts";
import { builtin } from "./builtin.ts";

/** Node reads less than 2 GiB in one call. */
const LONGEST_READ = 2 ** 30;

/** Declared out here, since a closure made beside a file would keep it alive. */
function closer(descriptor: number): () => void {
  return () => builtin("node:fs").closeSync(descriptor);
}

/** Opens a file to read it in ranges. A range of a file that has changed since is an error, and never other weights. */
export function openOnDisk({ path, length }: Omit<OnDisk, "head">): OpenFile {
  const { fstatSync, openSync, readSync } = builtin("node:fs");
  const attempt = <T>(step: () => T): T => {
    try {
      return step();
    } catch (cause) {
      throw new KernletError("LoadFailed", `cannot read ${quote(path)}: ${(cause as Error).message}`, { cause });
    }
  };
  const descriptor = attempt(() => openSync(path, "r"));
  const { mtimeMs: written } = attempt(() => fstatSync(descriptor));
  const state = { isOpen: true };
  const { dispose } = disposer(closer(descriptor), state);
  const read = (start: number, end: number): Uint8Array => {
    if (!state.isOpen) throw new Error("it has been closed");
    const bytes = new Uint8Array(end - start);
    let [at, count] = [0, 1];
    for (; at < bytes.length && count > 0; at += count) {
      count = readSync(descriptor, bytes, at, Math.min(bytes.length - at, LONGEST_READ), start + at);
    }
    const { size, mtimeMs } = fstatSync(descriptor);
    if (at < bytes.length || size !== length || mtimeMs !== written) throw new Error("it has changed while in use");
    return bytes;
  };
  return {
    length,
    subarray: (start, end) => attempt(() => read(start, end)),
    close() {
      state.isOpen = false;
      dispose();
    },
  };
}

/**
 * Links may lead to anywhere within the model's folder. If the model is a link itself, they may also lead to a file
 * right beside its target, which is how Hugging Face's cache keeps both.
 */
async function findBeside(model: string, names: readonly string[]): Promise<string> {
  const { realpath, stat } = builtin("node:fs/promises");
  const { dirname, join, sep } = builtin("node:path");
  const [folder, target] = [await realpath(dirname(model)), await realpath(model)];
  const path = await realpath(join(folder, ...names));
  const isInside = path.startsWith(join(folder, sep)) || dirname(path) === dirname(target);
  if (isInside && (await stat(path)).isFile()) return path;
  throw outsideFolder(names.join("/"));
}

async function contentAt(path: string, { signal }: ReadOptions, mostBytes: number): Promise<Content> {
  const { readFile, stat } = builtin("node:fs/promises");
  const stats = await stat(path);
  if (!stats.isFile() || stats.size <= mostBytes) return readFile(path, { signal });
  const place = { path, length: stats.size };
  const file = openOnDisk(place);
  try {
    return { ...place, head: file.subarray(0, Math.min(HEAD_BYTES, file.length)) };
  } finally {
    file.close();
  }
}

/** Reads a path or a `file:` URL. */
export async function readFromDisk(place: string | URL, options: ReadOptions, mostBytes: number): Promise<Fetched> {
  const fetched = await reading(place, options, async (): Promise<Fetched> => {
    const given = typeof place === "string" ? place : builtin("node:url").fileURLToPath(place);
    // Resolving would take `link/..` for no step at all.
    const path = builtin("node:path").isAbsolute(given) ? given : `${process.cwd()}/${given}`;
    return { content: await contentAt(path, options, mostBytes), beside: (names) => findBeside(path, names) };
  });
  reportWhole(fetched.content, options);
  return fetched;
}
