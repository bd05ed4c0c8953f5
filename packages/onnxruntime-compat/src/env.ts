import { invalid } from "./errors.ts";
import type { Global } from "./host-types.ts";
import { oneCopy } from "./one-copy.ts";

const LOG_LEVELS = ["verbose", "info", "warning", "error", "fatal"] as const;

/** The release of ONNX Runtime whose API this is. */
const API_VERSION = "1.31.1";

/** The types within {@link Env}. */
export declare namespace Env {
  type WasmPathPrefix = string;
  interface WasmFilePaths {
    wasm?: URL | string;
    mjs?: URL | string;
  }
  type WasmPrefixOrFilePaths = WasmPathPrefix | WasmFilePaths;
  /** Only `numThreads`, `proxy` and `trace` have an effect. The others are about a binary that Kernlet does not have. */
  interface WebAssemblyFlags {
    /** The threads of each session that is created from now on. 0 leaves the choice to Kernlet. */
    numThreads?: number;
    /** Whether a page's sessions run in workers. */
    proxy?: boolean;
    trace?: boolean;
    simd?: boolean | "fixed" | "relaxed";
    initTimeout?: number;
    wasmPaths?: WasmPrefixOrFilePaths;
    wasmBinary?: ArrayBufferLike | Uint8Array;
  }
  /** Settings that ONNX Runtime lacks. */
  interface KernletFlags {
    /**
     * What stands for the CPU in the sessions that are created from now on: `"wasm"`, `"native"`, or a list of which
     * the first that is available is taken. By default the environment's `KERNLET_DEVICE`, with commas, or else `"wasm"`.
     */
    device?: "wasm" | "native" | readonly ("wasm" | "native")[];
  }
  /** These have no effect, since no model runs on WebGL. */
  type WebGLFlags = Record<string, unknown>;
  /** Those that are not named here have no effect. */
  interface WebGpuFlags {
    /** The device of the sessions that are created from now on. The first on WebGPU sets it, if it is not set. */
    device: Global<"GPUDevice">;
    /** Where that device is requested from. It is set along with it. */
    adapter: Global<"GPUAdapter">;
    /** For requesting that adapter. `"high-performance"` by default. */
    powerPreference?: "low-power" | "high-performance";
    /** For requesting that adapter. */
    forceFallbackAdapter?: boolean;
    [name: string]: unknown;
  }
}

/** Settings for all sessions. */
export interface Env {
  /** It has no effect, since Kernlet logs nothing. */
  logLevel?: (typeof LOG_LEVELS)[number];
  debug?: boolean;
  /** Whether the `TRACE` functions mark the host's timeline. */
  trace?: boolean;
  /** Only `common` is set. Libraries take `web` as a sign that there is a binary to download. */
  readonly versions: { readonly common: string; readonly web?: string; readonly node?: string };
  readonly wasm: Env.WebAssemblyFlags;
  readonly webgl: Env.WebGLFlags;
  readonly webgpu: Env.WebGpuFlags;
  /** Kernlet's own settings. */
  readonly kernlet: Env.KernletFlags;
  [name: string]: unknown;
}

let logLevel: Env["logLevel"] = "warning";

/** Settings for all sessions. */
export const env: Env = /* @__PURE__ */ oneCopy("env", {
  versions: { common: API_VERSION },
  wasm: {},
  webgl: {},
  kernlet: {},
  webgpu: {} as Env.WebGpuFlags,
  get logLevel(): Env["logLevel"] {
    return logLevel;
  },
  set logLevel(level: Env["logLevel"]) {
    if (level !== undefined && !LOG_LEVELS.includes(level)) {
      throw invalid(`env.logLevel must be one of ${LOG_LEVELS.join(", ")}`);
    }
    logLevel = level ?? logLevel;
  },
});
