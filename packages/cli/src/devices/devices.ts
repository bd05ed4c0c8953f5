import type { DeviceName } from "kernlet";
import { provideWebGpu } from "./webgpu.ts";

/** What the commands must know of a device. */
interface Device {
  /** On a GPU, runs are awaited, some steps may stay on the CPU, and `--float16` takes the place of `--threads`. */
  readonly isGpu: boolean;
  /** Whether a compiler builds its code into a cache, which takes far longer than any later load. */
  readonly builds?: boolean;
  /** Readies this process for it, before a model is loaded. */
  provide?(): Promise<void>;
}

/** The choices of `--device`. */
export const DEVICES: Readonly<Record<DeviceName, Device>> = {
  wasm: { isGpu: false },
  webgpu: { isGpu: true, provide: provideWebGpu },
  native: { isGpu: false, builds: true },
};

/** Reports name a device only if it is another than this. */
export const DEFAULT_DEVICE: DeviceName = "wasm";
