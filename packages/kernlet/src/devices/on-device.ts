import { ThreadPool } from "@kernlet/runtime/caller";
import { untilAborted } from "../abort.ts";
import type { Means } from "../engines/engine.ts";
import type { Model } from "../model.ts";
import type { DeviceLoadOptions } from "../options.ts";
import type { Platform } from "../platforms/platform.ts";
import type { ChooseDevice, OpenDevice } from "./device.ts";

/**
 * Opens the device that the options ask for, or else starts their threads, which get ready while `build` reads and
 * compiles a model for them.
 */
export function onDevice(
  platform: Platform,
  choose: ChooseDevice | undefined,
  options: Omit<DeviceLoadOptions, "worker">,
  build: (means: Means) => Promise<Model>,
): Promise<Model> {
  const { signal, threads: wanted = 1, device: name = "wasm" } = options;
  const use = async (device?: OpenDevice): Promise<Model> => {
    const threads = wanted < 2 || device ? 1 : Math.min(Math.floor(wanted), platform.mostThreads());
    const pool = threads > 1 ? new ThreadPool(threads, platform.spawnWorker) : undefined;
    let model: Model | undefined;
    try {
      model = await build({ open: platform.open, pool, device });
      await untilAborted(pool?.started, signal);
      return model;
    } catch (error) {
      if (model) model.dispose();
      else pool?.stop();
      throw error;
    }
  };
  return name === "wasm" || !choose ? use() : choose(options, use);
}
