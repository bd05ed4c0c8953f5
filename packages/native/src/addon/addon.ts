import { quote } from "@kernlet/tensor-types";
import type { Builder, Library } from "../build/builder.ts";
import { doSoon } from "../build/commands.ts";
import { unavailable } from "../unavailable.ts";
import { ADDON_C } from "./source.ts";

/** A library or a pool of threads. It ends with `end`, or when it is collected. */
export type Handle = object;

/** The words of a call: its kernel, table, tasks, chunks for each thread, scratch, and each thread's bytes of that. */
export const CALL_WORDS = 6;

/** The addon's functions. Addresses are offsets into `memory`. */
export interface Addon {
  /** Names, with a space before each. */
  features(): string;
  /** Loads a library with the kernels `kernlet_0` and onwards. Unlike an addon, it can be unloaded again. */
  open(path: string, kernels: number): Handle;
  startThreads(count: number): Handle;
  countThreads(pool: Handle): number;
  end(handle: Handle): void;
  preferLargePages(memory: Uint8Array): void;
  /** Makes the first `count` calls. */
  run(library: Handle, pool: Handle, memory: Uint8Array, calls: Uint32Array, count: number): void;
}

const loaded = new Map<string, Addon>();

/** Loads native code, and says what may be wrong if the system refuses. */
export function loading<Result>(path: string, load: () => Result): Result {
  try {
    return load();
  } catch (cause) {
    const remedy = "The cache must lie where programs may run, and have been filled on a system like this one";
    throw unavailable(`cannot load ${quote(path)}: ${quote((cause as Error).message)}. ${remedy}`, cause);
  }
}

/** Loads the addon, once it has been built if the cache lacks it. */
export async function loadAddon(builder: Builder, signal?: AbortSignal): Promise<Addon> {
  const library: Library = {
    content: ADDON_C,
    flags: process.platform === "linux" ? ["-ldl"] : [],
    files: () => [ADDON_C],
  };
  const path = builder.find(builder.keyOf(library)) ?? (await doSoon(builder.build(library, 1), signal));
  if (!loaded.has(path)) {
    const module = { exports: {} };
    loading(path, () => process.dlopen(module, path));
    loaded.set(path, module.exports as Addon);
  }
  return loaded.get(path) as Addon;
}
