import type { CompileOptions } from "@kernlet/compiler/core";
import { type CompiledModel, checkLimit, DEFAULT_MEMORY_LIMIT, type RuntimeOptions } from "@kernlet/runtime";
import { type Manner, openModel } from "@kernlet/runtime/devices";
import { findDevice, type GpuOptions } from "./adapter.ts";
import { TARGET } from "./capabilities.ts";
import { Gpu } from "./device/gpu.ts";
import { GpuDevice } from "./device/gpu-device.ts";
import { acceleratorFor } from "./lowering/accelerator.ts";
import { backendFor } from "./lowering/backend.ts";
import { signatureOf } from "./model/signature.ts";
import type { GpuModel } from "./model/types.ts";

/** A GPU that is ready for models. */
export interface WebGpu {
  /** The options with which `compile` makes a model for it. */
  readonly settings: CompileOptions;
  /** Uploads a compiled model's weights, compiles its shaders, and sets its state up. */
  instantiate(compiled: CompiledModel, options?: RuntimeOptions): Promise<GpuModel>;
}

const IN_TURNS: Manner = { signatureOf, inTurn: (device, change) => (device as GpuDevice).inTurn(change) };

async function instantiateOn(gpu: Gpu, compiled: CompiledModel, options: RuntimeOptions): Promise<GpuModel> {
  const device = new GpuDevice(gpu);
  try {
    const model = await device.perform(function* () {
      const opened = yield* openModel(compiled, device, options, IN_TURNS);
      yield* gpu.settle(gpu.pipelines.pending);
      return opened;
    });
    return Object.assign(model, { gpuDevice: gpu.device }) as unknown as GpuModel;
  } catch (error) {
    device.dispose();
    throw error;
  }
}

/**
 * Finds a GPU.
 * @throws `DeviceUnavailable`, with the reason.
 */
export async function openWebGpu(options: GpuOptions = {}): Promise<WebGpu> {
  const [device, capabilities] = await findDevice(options);
  return {
    settings: { target: TARGET, backend: backendFor(capabilities), accelerator: acceleratorFor(capabilities) },
    async instantiate(compiled, own = {}) {
      const limit = checkLimit("memoryLimit", own.memoryLimit ?? DEFAULT_MEMORY_LIMIT);
      return instantiateOn(new Gpu(device, limit, capabilities.bindingBytes), compiled, own);
    },
  };
}
