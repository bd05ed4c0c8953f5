import { type CustomOperator, compile, whyDeferred } from "@kernlet/compiler";
import {
  type CompiledModel,
  checkLimit,
  instantiate,
  type Model,
  type RuntimeOptions,
  type SpawnWorker,
  ThreadPool,
} from "@kernlet/runtime";
import { readTflite } from "@kernlet/tflite";
import { borrowedBytes, type ModelSource } from "./source.ts";

/** Copying a file up to this size is quicker than finding out whether it needs a copy. */
const SMALL_FILE_BYTES = 2 ** 21;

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

/** A model that compiles more later goes on reading its file, which the caller may change. Others need no copy. */
function compileBorrowed(bytes: Uint8Array, compileFile: (bytes: Uint8Array) => CompiledModel): CompiledModel {
  const trial = bytes.length > SMALL_FILE_BYTES && compileFile(bytes);
  return trial && !whyDeferred(trial) ? trial : compileFile(bytes.slice());
}

export async function load(platform: Platform, source: ModelSource, options: LoadOptions): Promise<Model> {
  const { customOps, memoryLimit, threads: wanted = 1 } = options;
  if (memoryLimit !== undefined) checkLimit("memoryLimit", memoryLimit);
  const threads = checkLimit("threads", wanted, 1) < 2 ? 1 : Math.min(Math.floor(wanted), platform.mostThreads());
  const pool = threads > 1 ? new ThreadPool(threads, platform.spawnWorker) : undefined;
  try {
    const settings = { customOps, memoryLimit, sharedMemory: threads > 1 };
    const compileFile = (bytes: Uint8Array): CompiledModel => compile(readTflite(bytes), settings);
    const borrowed = borrowedBytes(source);
    const compiled = borrowed ? compileBorrowed(borrowed, compileFile) : compileFile(await platform.read(source));
    const model = instantiate(compiled, options, pool);
    await pool?.started;
    return model;
  } catch (error) {
    pool?.stop();
    throw error;
  }
}
