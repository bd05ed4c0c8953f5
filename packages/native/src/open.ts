import { availableParallelism } from "node:os";
import type { CompileOptions } from "@kernlet/compiler/core";
import {
  type CompiledModel,
  checkLimit,
  DEFAULT_MEMORY_LIMIT,
  type Model,
  type RuntimeOptions,
} from "@kernlet/runtime";
import { atOnce, openModel } from "@kernlet/runtime/devices";
import { loadAddon } from "./addon/addon.ts";
import { Builder } from "./build/builder.ts";
import { newCode } from "./code.ts";
import { pickCpu } from "./cpu.ts";
import { PATIENTLY } from "./device/manner.ts";
import { NativeDevice } from "./device/native-device.ts";
import { NativeProcessor } from "./device/processor.ts";
import { type NativeOptions, withEnvironment } from "./options.ts";
import { unavailable } from "./unavailable.ts";

/** This machine's CPU, ready for models. */
export interface Native {
  /** The name of the instruction set that code is built for. */
  readonly cpu: string;
  /** The options with which `compile` makes a model for it. */
  readonly settings: CompileOptions;
  /** Builds a compiled model's code, unless the cache has it, and sets its state up. */
  instantiate(
    compiled: CompiledModel,
    options?: RuntimeOptions & { readonly threads?: number; readonly signal?: AbortSignal },
  ): Promise<Model>;
}

/**
 * Loads the addon that calls kernels, which is built first if the cache lacks it.
 * @throws `DeviceUnavailable`, with the remedy.
 */
export async function openNative(options: NativeOptions = {}, signal?: AbortSignal): Promise<Native> {
  const own = withEnvironment(options);
  if (process.platform === "win32") throw unavailable("it needs Linux or macOS");
  const builder = new Builder(own);
  const addon = await loadAddon(builder, signal);
  const cpu = pickCpu(addon.features().split(" "), own.cpu);
  return {
    cpu: cpu.name,
    settings: { target: cpu.target, newCode: () => newCode(cpu) },
    async instantiate(compiled, { threads = 1, signal, ...limits } = {}) {
      const limit = checkLimit("memoryLimit", limits.memoryLimit ?? DEFAULT_MEMORY_LIMIT);
      const count = Math.min(Math.floor(checkLimit("threads", threads, 1)), availableParallelism());
      // Where setting the state up runs kernels, it starts over once those are in the cache.
      for (;;) {
        const processor = new NativeProcessor(addon, builder, cpu.target.lanes, count);
        let model: Model | undefined;
        try {
          const device = new NativeDevice(limit, processor);
          const opened = device.withoutBlocking(() => atOnce(openModel(compiled, device, limits, PATIENTLY)));
          await processor.buildAll(signal);
          model = opened;
        } finally {
          if (!model) processor.stop();
        }
        if (model) return model;
      }
    },
  };
}
