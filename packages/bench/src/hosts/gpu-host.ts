import type { Adapter } from "../gpu/adapter.ts";
import type { GpuJob, GpuResult } from "../gpu/gpu-race.ts";

/** Where both runtimes run on WebGPU, each job in a new process or page. */
export interface GpuHost {
  readonly name: string;
  readonly adapter: Adapter;
  race(job: GpuJob): Promise<GpuResult>;
  close(): Promise<void>;
}

/** Opens a host, or gives nothing if it finds no adapter. `software` asks for SwiftShader. */
export type OpenGpuHost = (software: boolean) => Promise<GpuHost | undefined>;

/** Opens a host on the machine's own adapter, or if it has none on SwiftShader. */
export async function onBestAdapter(open: OpenGpuHost): Promise<GpuHost> {
  const host = (await open(false)) ?? (await open(true));
  if (host) return host;
  throw new Error("WebGPU finds no adapter: install a GPU's driver, or Chromium for its SwiftShader");
}
