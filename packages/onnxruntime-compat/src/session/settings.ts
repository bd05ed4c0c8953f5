// The types of the options. The manual says what each does here.
import type { Tensor } from "../tensor/public.ts";

/** A file: its path or URL, or its content. */
export type FileType = string | Blob | Uint8Array | ArrayBufferLike;

/** A file of weights, under the `path` that the model gives it. A lone string is both. */
export type ExternalDataFileType = string | { path: string; data: FileType };

/** What belongs to the model's file. */
export interface OnnxModelOptions {
  /** Files with the model's weights. Any others are looked for beside its path or URL. */
  externalData?: readonly ExternalDataFileType[];
}

/** Where a model is asked to run, with that device's own options. */
export interface ExecutionProviderOption {
  readonly name: string;
}

export type ExecutionProviderConfig =
  string | ExecutionProviderOption | (ExecutionProviderOption & Record<string, unknown>);

/** These have no effect, since Kernlet logs nothing. */
interface Logging {
  logSeverityLevel?: 0 | 1 | 2 | 3 | 4;
  logVerbosityLevel?: number;
}

/** The options of `InferenceSession.create`. Those without a description have no effect. */
export interface SessionOptions extends OnnxModelOptions, Logging {
  /** The most threads to run on, instead of `env.wasm.numThreads`. */
  intraOpNumThreads?: number;
  /** Sizes for named dimensions. They show in the metadata, and an input of another size is refused. */
  freeDimensionOverrides?: { readonly [name: string]: number };
  /** On WebGPU, the outputs to leave in a `"gpu-buffer"`. On the CPU, those stay in the model's memory until they are read. */
  preferredOutputLocation?: Tensor.DataLocation | { readonly [output: string]: Tensor.DataLocation };
  /** ONNX Runtime's configuration entries, and under `kernlet` Kernlet's `memoryLimit`, `maxLoopIterations` and `float16`. */
  extra?: Record<string, unknown>;
  /** It is refused. */
  optimizedModelFilePath?: string;
  /** With `"webgpu"` among them, the session runs there if the host has it. `{ name: "webgpu", device }` says on which device. */
  executionProviders?: readonly ExecutionProviderConfig[];
  executionMode?: "sequential" | "parallel";
  interOpNumThreads?: number;
  graphOptimizationLevel?: "disabled" | "basic" | "extended" | "layout" | "all";
  enableCpuMemArena?: boolean;
  enableMemPattern?: boolean;
  enableGraphCapture?: boolean;
  enableProfiling?: boolean;
  profileFilePrefix?: string;
  logId?: string;
  epContextDataRead?: object;
}

/** The options of `run`. Those without a description have no effect. */
export interface RunOptions extends Logging {
  /** Fails the run. */
  terminate?: boolean;
  /** Any adapter is refused. */
  activeLoraAdapters?: readonly unknown[];
  tag?: string;
  extra?: Record<string, unknown>;
}
