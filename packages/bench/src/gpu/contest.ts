import type { countCalls } from "@kernlet/conformance";
import { loadModel } from "kernlet";
import type * as Ort from "onnxruntime-web";
import { cacheNames, type Ports, peerReaderOf, readerOf } from "../language/engines.ts";
import { sessionOfReader } from "../language/session.ts";
import { loadInKernletOnGpu } from "../runtimes/kernlet.ts";
import { type LiteRtApi, liteRtOnGpu } from "../runtimes/litert-webgpu.ts";
import { labelOf, onnxRuntimeOf } from "../runtimes/onnxruntime.ts";
import type { Runtime } from "../runtimes/session.ts";
import { type GpuJob, type GpuResult, raceOnGpu } from "./gpu-race.ts";

/** How a process or a page gets at the peers. Each starts its WebAssembly only with its first model, as Kernlet finds its device. */
export interface GpuPlatform {
  readonly countCalls: typeof countCalls;
  /** Gives the module, and the script of the build that it is to load. */
  importLiteRt(): Promise<[api: LiteRtApi, script: string]>;
  importOnnxRuntime(): Promise<typeof Ort>;
}

/** Kernlet and onnxruntime-web for a language model. Both keep its caches on the GPU. */
function languageRuntimes(ort: typeof Ort, ports: Ports): [Runtime, Runtime] {
  const kernlet: Runtime = async (bytes) => {
    const model = await loadModel(bytes, { device: "webgpu" });
    return sessionOfReader("Kernlet", readerOf(model), ports, () => model.dispose());
  };
  const peer: Runtime = async (bytes) => {
    const session = await ort.InferenceSession.create(bytes, {
      executionProviders: ["webgpu"],
      preferredOutputLocation: Object.fromEntries(cacheNames(ports).map((name) => [name, "gpu-buffer"] as const)),
      logSeverityLevel: 3,
    });
    return sessionOfReader(labelOf(ort), peerReaderOf(ort, session, ports), ports, () => void session.release());
  };
  return [kernlet, peer];
}

async function runtimesFor({ format, language }: GpuJob, platform: GpuPlatform): Promise<[Runtime, Runtime]> {
  if (format === "tflite") return [loadInKernletOnGpu, liteRtOnGpu(...(await platform.importLiteRt()))];
  const ort = await platform.importOnnxRuntime();
  ort.env.wasm.numThreads = 1;
  ort.env.webgpu.powerPreference = "high-performance";
  return language ? languageRuntimes(ort, language) : [loadInKernletOnGpu, onnxRuntimeOf(ort, "webgpu")];
}

/** Races Kernlet and a job's peer. Runtimes keep shaders from model to model, so each job needs a new process or page. */
export async function contest(job: GpuJob, platform: GpuPlatform): Promise<GpuResult> {
  return raceOnGpu(job, ...(await runtimesFor(job, platform)), platform.countCalls);
}
