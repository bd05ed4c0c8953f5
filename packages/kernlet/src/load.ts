import { type CustomOperator, compile, isFullyCompiled } from "@kernlet/compiler";
import {
  checkLimit,
  instantiate,
  type Model,
  type RuntimeOptions,
  type SpawnWorker,
  ThreadPool,
} from "@kernlet/runtime";
import { readTflite } from "@kernlet/tflite";
import { borrowedBytes, type ModelSource } from "./source.ts";

/** The options of `loadModel`. */
export interface LoadOptions extends RuntimeOptions {
  /** The most threads to run on. 1 by default. With more, `dispose` ends the workers without waiting for collection. */
  readonly threads?: number;
  /** Operators that Kernlet lacks, by the names that the model gives them. */
  readonly customOps?: Readonly<Record<string, CustomOperator>>;
}

/** What differs between Node and other hosts. */
export interface Platform {
  read(source: ModelSource): Promise<Uint8Array>;
  /** How many threads can share memory and run at once. */
  mostThreads(): number;
  readonly spawnWorker: SpawnWorker;
}

export async function load(platform: Platform, source: ModelSource, options: LoadOptions): Promise<Model> {
  const { customOps, memoryLimit, threads: wanted = 1 } = options;
  if (memoryLimit !== undefined) checkLimit("memoryLimit", memoryLimit);
  const threads = checkLimit("threads", wanted, 1) < 2 ? 1 : Math.min(Math.floor(wanted), platform.mostThreads());
  const pool = threads > 1 ? new ThreadPool(threads, platform.spawnWorker) : undefined;
  try {
    const settings = { customOps, memoryLimit, sharedMemory: threads > 1 };
    const borrowed = borrowedBytes(source);
    let compiled = compile(readTflite(borrowed ?? (await platform.read(source))), settings);
    // A model that compiles more later goes on reading its file, which the caller may change. Others need no copy.
    if (borrowed && !isFullyCompiled(compiled)) compiled = compile(readTflite(borrowed.slice()), settings);
    const model = instantiate(compiled, options, pool);
    await pool?.started;
    return model;
  } catch (error) {
    pool?.stop();
    throw error;
  }
}
