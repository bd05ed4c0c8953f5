import { type CustomOperator, compile, isFullyCompiled } from "@kernlet/compiler";
import { checkLimit, instantiate, type Model, type RuntimeOptions } from "@kernlet/runtime";
import { readTflite } from "@kernlet/tflite";
import { borrowedBytes, type ModelSource } from "./source.ts";

/** The options of `loadModel`. */
export interface LoadOptions extends RuntimeOptions {
  /** Operators that Kernlet lacks, by the names that the model gives them. */
  readonly customOps?: Readonly<Record<string, CustomOperator>>;
}

/** What differs between Node and other hosts. */
export interface Platform {
  read(source: ModelSource): Promise<Uint8Array>;
}

export async function load(platform: Platform, source: ModelSource, options: LoadOptions): Promise<Model> {
  const { customOps, memoryLimit } = options;
  if (memoryLimit !== undefined) checkLimit("memoryLimit", memoryLimit);
  const borrowed = borrowedBytes(source);
  let compiled = compile(readTflite(borrowed ?? (await platform.read(source))), { customOps, memoryLimit });
  // A model that compiles more later goes on reading its file, which the caller may change. Others need no copy.
  if (borrowed && !isFullyCompiled(compiled))
    compiled = compile(readTflite(borrowed.slice()), { customOps, memoryLimit });
  return instantiate(compiled, options);
}
