// From ONNX Runtime's options to Kernlet's.
import type { DeviceLoadOptions, ModelSource, WorkerLoadOptions } from "kernlet";
import { env } from "../env.ts";
import { invalid, isObject, lacking, optionsIn } from "../errors.ts";
import type { SessionOptions } from "./settings.ts";

/** Below this, a model has too little work for a second thread. Libraries make many of one node. */
const SMALL_MODEL_BYTES = 2 ** 22;
const MOST_DEFAULT_THREADS = 4;

/** The entries of `extra` that decide a result, each with the value that leaves it alone. The rest tune or log. */
const DECISIVE_ENTRIES: Readonly<Record<string, string>> = {
  "session.load_model_format": "ONNX",
  "session.set_denormal_as_zero": "0",
  "session.model_external_initializers_file_folder_path": "",
  "optimization.enable_gelu_approximation": "0",
};

function checkEntries(extra: object): void {
  for (const [key, harmless] of Object.entries(DECISIVE_ENTRIES)) {
    const [group, name] = key.split(".");
    const value: unknown = Reflect.get(extra, key) ?? Reflect.get(extra, group)?.[name] ?? harmless;
    if (String(typeof value === "boolean" ? Number(value) : value) !== harmless) throw lacking(`extra.${key}`);
  }
}

/** Half of the cores, as in onnxruntime-web. */
function defaultThreads(source: ModelSource): number {
  if (isObject(source) && "byteLength" in source && source.byteLength < SMALL_MODEL_BYTES) return 1;
  const node = Reflect.get(globalThis, "process");
  const cores = globalThis.navigator?.hardwareConcurrency ?? node?.getBuiltinModule?.("os").availableParallelism();
  return Math.min(MOST_DEFAULT_THREADS, Math.ceil((cores ?? 1) / 2));
}

function externalDataIn({ externalData = [] }: SessionOptions): Record<string, ModelSource> {
  if (!Array.isArray(externalData)) throw invalid("externalData must be a list");
  const entries = externalData.flatMap((file) => {
    const { path, data } = typeof file === "string" ? { path: file, data: file } : { ...file };
    if (typeof path !== "string" || !data) throw invalid("each of externalData must be a string or { path, data }");
    return [path, path.replace(/^\.\//, "")].map((location) => [location, data]);
  });
  return Object.fromEntries(entries);
}

/** Refuses what Kernlet cannot do and a program would miss. */
export function loadOptionsOf(source: ModelSource, options: SessionOptions): WorkerLoadOptions {
  if (options.optimizedModelFilePath) throw lacking("optimizedModelFilePath");
  const extra = optionsIn<{ kernlet: unknown }>(options.extra);
  checkEntries(extra);
  const { memoryLimit, maxLoopIterations, float16 } = optionsIn<DeviceLoadOptions>(extra.kernlet);
  return {
    memoryLimit,
    maxLoopIterations,
    float16,
    externalData: externalDataIn(options),
    threads: options.intraOpNumThreads || env.wasm.numThreads || defaultThreads(source),
    worker: Boolean(env.wasm.proxy) && typeof document === "object",
  };
}
