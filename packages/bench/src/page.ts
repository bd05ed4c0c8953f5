// The entry of the benchmark's page, which hosts/page-server.ts bundles and serves.
import { findAdapter } from "./gpu/adapter.ts";
import { contest, type GpuPlatform } from "./gpu/contest.ts";
import type { GpuJob, GpuResult } from "./gpu/gpu-race.ts";
import { type Host, type HostOptions, startRacing } from "./hosts/host.ts";
import { loadInKernlet } from "./runtimes/kernlet.ts";
import { startLiteRt } from "./runtimes/litert.ts";
import type { BuildFactory } from "./runtimes/litert-bindings.ts";
import { BUILD_FILES, type Build, candidateBuilds } from "./runtimes/litert-builds.ts";
import { onnxRuntimeOf } from "./runtimes/onnxruntime.ts";
import type { Runtime } from "./runtimes/session.ts";

/** The global that each build's script sets. */
declare const ModuleFactory: BuildFactory;

async function readLiteRtFile(name: string): Promise<ArrayBuffer> {
  return (await fetch(`/litert/${name}`)).arrayBuffer();
}

async function startLiteRtInPage(build: Build): Promise<Runtime> {
  const src = `/litert/${BUILD_FILES[build]}.js`;
  await new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return startLiteRt(build, ModuleFactory);
}

/** Starts both runtimes in this page. */
export function start(options: HostOptions): Promise<Host["race"]> {
  if (!crossOriginIsolated) throw new Error("the page is not cross-origin isolated, so its timer is too coarse");
  return startRacing(options, {
    kernlet: loadInKernlet,
    readLiteRtFile,
    startLiteRt: startLiteRtInPage,
    startOnnxRuntime: async () => onnxRuntimeOf(await import(`${location.origin}/onnxruntime/ort.wasm.min.mjs`)),
  });
}

export { findAdapter };

/** Runs one job on WebGPU in this page. */
export async function raceInPage(job: GpuJob, countCalls: GpuPlatform["countCalls"]): Promise<GpuResult> {
  await findAdapter();
  return contest(job, {
    countCalls,
    async importLiteRt() {
      const [build] = await candidateBuilds(1, readLiteRtFile);
      return [await import(`${location.origin}/litert/api.js`), `/litert/${BUILD_FILES[build]}.js`];
    },
    importOnnxRuntime: () => import(`${location.origin}/onnxruntime/ort.webgpu.min.mjs`),
  });
}
