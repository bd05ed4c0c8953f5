import type { Platform } from "./platform.ts";

/** Browsers, workers, and any other host with the web's APIs. */
export const webPlatform: Platform = {
  mostThreads() {
    const canShare = typeof SharedArrayBuffer === "function" && globalThis.crossOriginIsolated !== false;
    return canShare && typeof Worker === "function" ? (globalThis.navigator?.hardwareConcurrency ?? 1) : 1;
  },
  spawnWorker(source, onReady, onEnd) {
    const url = URL.createObjectURL(new Blob([`(${source})(self)`], { type: "text/javascript" }));
    const worker = new Worker(url, { type: "module" });
    const settle = (tell: () => void) => (): void => {
      URL.revokeObjectURL(url);
      tell();
    };
    worker.addEventListener("message", settle(onReady));
    worker.addEventListener("error", settle(onEnd));
    return worker;
  },
};
