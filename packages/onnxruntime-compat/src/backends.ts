// What ONNX Runtime exports for its own back ends.
import { env } from "./env.ts";
import { lacking } from "./errors.ts";

/** The names that onnxruntime-web and onnxruntime-node register as they load. */
const BUILT_IN = ["cpu", "wasm", "webgl", "webgpu", "webnn", "cuda", "dml", "tensorrt", "coreml", "qnn", "xnnpack"];

/** Kernlet takes the place of ONNX Runtime's own back ends. Any other is refused, since it would never be called. */
export function registerBackend(name: string, _backend: unknown, _priority: number): void {
  if (!BUILT_IN.includes(name)) throw lacking(`the back end ${JSON.stringify(name)}`);
}

/** Where models can run. `"webgpu"` is listed where the host has the API, which may yet offer no GPU. */
export function listSupportedBackends(): { name: string; bundled: boolean }[] {
  const hasWebGpu = env.webgpu.device ?? env.webgpu.adapter ?? globalThis.navigator?.gpu;
  return (hasWebGpu ? ["cpu", "webgpu"] : ["cpu"]).map((name) => ({ name, bundled: true }));
}

/** Adapters are refused. Merge one into the model's weights instead. */
export const LoraAdapter = {
  create: (_source: unknown, _options?: unknown): Promise<never> => Promise.reject(lacking("LoraAdapter")),
};

/** Marks the host's timeline, if `env.trace` is set. */
export function TRACE(device: string, label = ""): void {
  if (env.trace ?? env.wasm.trace) console.timeStamp(`${device}::${label}`);
}

/** Marks where a function starts. */
export const TRACE_FUNC_BEGIN = (label?: string): void => TRACE("FUNC_BEGIN", label);
/** Marks where a function ends. */
export const TRACE_FUNC_END = (label?: string): void => TRACE("FUNC_END", label);
/** Marks where an event starts. */
export const TRACE_EVENT_BEGIN = (label?: string): void => TRACE("EVENT_BEGIN", label);
/** Marks where an event ends. */
export const TRACE_EVENT_END = (label?: string): void => TRACE("EVENT_END", label);
