// A new process finds its adapter, runs one job on it if it is given one, and answers hosts/gpu-node.ts.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { countCalls, installDawn } from "@kernlet/conformance";
import { type Adapter, findAdapter } from "./gpu/adapter.ts";
import { contest, type GpuPlatform } from "./gpu/contest.ts";
import type { GpuJob, GpuResult } from "./gpu/gpu-race.ts";
import { allowSharedUploads } from "./gpu/shared-uploads.ts";
import { importLiteRtInNode } from "./runtimes/litert-node.ts";

/** What the process is sent. */
export interface TrialRequest {
  readonly software: boolean;
  readonly job?: GpuJob;
}

/** What it sends back. */
export interface TrialAnswer {
  readonly adapter?: Adapter;
  readonly result?: GpuResult;
  readonly error?: string;
}

const platform: GpuPlatform = {
  countCalls,
  importLiteRt: importLiteRtInNode,
  async importOnnxRuntime() {
    allowSharedUploads();
    const ort = await import("onnxruntime-web/webgpu");
    // This build is for pages, and would fetch its WebAssembly.
    const binary = import.meta.resolve("onnxruntime-web/ort-wasm-simd-threaded.asyncify.wasm");
    ort.env.wasm.wasmBinary = await readFile(new URL(binary));
    return ort;
  },
};

async function answer({ software, job }: TrialRequest): Promise<TrialAnswer> {
  await installDawn({ software });
  const adapter = await findAdapter();
  return { adapter, result: job && (await contest(job, platform)) };
}

const [request] = await once(process, "message");
// Whenever its event loop is empty, Node waits for the engine to finish optimising onnxruntime-web, which takes minutes.
process.channel?.ref();
process.once("disconnect", () => process.exit());
const reply = await answer(request).catch((error: unknown) => ({
  error: error instanceof Error ? error.message : String(error),
}));
process.send?.(reply);
