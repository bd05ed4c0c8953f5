import { ThreadPool } from "@kernlet/runtime/caller";
import { untilAborted } from "./abort.ts";
import type { Model } from "./model.ts";
import type { LoadOptions } from "./options.ts";
import type { Platform } from "./platforms/platform.ts";

/** Starts the threads that the options ask for, which get ready while `build` reads and compiles a model for them. */
export async function withThreads(
  platform: Platform,
  { signal, threads: wanted = 1 }: Pick<LoadOptions, "signal" | "threads">,
  build: (pool?: ThreadPool) => Promise<Model>,
): Promise<Model> {
  const threads = wanted < 2 ? 1 : Math.min(Math.floor(wanted), platform.mostThreads());
  const pool = threads > 1 ? new ThreadPool(threads, platform.spawnWorker) : undefined;
  let model: Model | undefined;
  try {
    model = await build(pool);
    await untilAborted(pool?.started, signal);
    return model;
  } catch (error) {
    if (model) model.dispose();
    else pool?.stop();
    throw error;
  }
}
