// The entry of the benchmark's page, which hosts/chromium.ts bundles, serves and calls.
import { type Host, type HostOptions, startRacing } from "./hosts/host.ts";
import { loadInKernlet } from "./runtimes/kernlet.ts";
import { startLiteRt } from "./runtimes/litert.ts";
import type { BuildFactory } from "./runtimes/litert-bindings.ts";
import { BUILD_FILES, type Build } from "./runtimes/litert-builds.ts";
import { onnxRuntimeOf } from "./runtimes/onnxruntime.ts";
import type { Runtime } from "./runtimes/session.ts";

/** The global that each build's script sets. */
declare const ModuleFactory: BuildFactory;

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
    readLiteRtFile: async (name) => (await fetch(`/litert/${name}`)).arrayBuffer(),
    startLiteRt: startLiteRtInPage,
    startOnnxRuntime: async () => onnxRuntimeOf(await import(`${location.origin}/onnxruntime/ort.wasm.min.mjs`)),
  });
}
