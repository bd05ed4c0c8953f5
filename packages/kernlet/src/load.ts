import { compile, whyDeferred } from "@kernlet/compiler";
import { readOnnx } from "@kernlet/onnx";
import { type CompiledModel, instantiate, type SpawnWorker, ThreadPool } from "@kernlet/runtime";
import { readTflite, readTfliteMetadata } from "@kernlet/tflite";
import { untilAborted } from "./abort.ts";
import type { Model } from "./model.ts";
import { checkOptions, type LoadOptions } from "./options.ts";
import { checkHostCompiles, explainRefusalsInRuns } from "./refusal.ts";
import { borrowedBytes, type ModelSource, type ReadSource, reportWhole } from "./source.ts";
import { checkTypes } from "./stated-types.ts";

/** Copying a file up to this size is quicker than finding out whether it needs a copy. */
const SMALL_FILE_BYTES = 2 ** 21;

/** What differs between Node and other hosts. */
export interface Platform {
  readonly read: ReadSource;
  /** How many threads can share memory and run at once. */
  mostThreads(): number;
  readonly spawnWorker: SpawnWorker;
}

/** A model that compiles more later goes on reading its file, which the caller may change. Others need no copy. */
function compileBorrowed(bytes: Uint8Array, compileFile: (bytes: Uint8Array) => CompiledModel): CompiledModel {
  const trial = bytes.length > SMALL_FILE_BYTES && compileFile(bytes);
  return trial && !whyDeferred(trial) ? trial : compileFile(bytes.slice());
}

/** A protocol buffer that starts with a small version number. */
function isOnnx(bytes: Uint8Array): boolean {
  return bytes[0] === 8 && bytes[1] < 32 && String.fromCharCode(...bytes.subarray(4, 8)) !== "TFL3";
}

export async function load(
  platform: Platform,
  source: ModelSource,
  options: Omit<LoadOptions, "worker">,
): Promise<Model> {
  const { customOps, memoryLimit, seed, shapes, signal, threads: wanted = 1 } = options;
  checkOptions(options);
  checkHostCompiles();
  const threads = wanted < 2 ? 1 : Math.min(Math.floor(wanted), platform.mostThreads());
  const pool = threads > 1 ? new ThreadPool(threads, platform.spawnWorker) : undefined;
  try {
    const settings = { customOps, memoryLimit, shapes, sharedMemory: threads > 1 };
    const seeds = { seed, fallbackSeed: Math.floor(Math.random() * Number.MAX_SAFE_INTEGER) };
    const compileFile = (bytes: Uint8Array): CompiledModel =>
      compile(isOnnx(bytes) ? readOnnx(bytes, seeds) : readTflite(bytes, seeds), settings);
    const borrowed = borrowedBytes(source);
    const file = borrowed ? reportWhole(borrowed, options) : await platform.read(source, options);
    const compiled = borrowed ? compileBorrowed(file, compileFile) : compileFile(file);
    checkTypes(compiled.main, options.types);
    const model = instantiate(compiled, options, pool);
    if (whyDeferred(compiled)) explainRefusalsInRuns(model);
    const metadata = isOnnx(file) ? undefined : await readTfliteMetadata(file);
    await untilAborted(pool?.started, signal);
    return Object.assign(model, { metadata });
  } catch (error) {
    pool?.stop();
    throw error;
  }
}
