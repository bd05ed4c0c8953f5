import { KernletError } from "@kernlet/tensor-types";
import { BINDING_ALIGNMENT, type Capabilities, GROUP_SIZE } from "./capabilities.ts";
import { isLost } from "./device/faults.ts";

/** Kernels index with 32-bit signed integers. */
const LARGEST_BINDING = 2 ** 31 - BINDING_ALIGNMENT;
/** A thread takes a tenth of a second for this many operations, and systems reset a GPU after two seconds. */
const THREAD_WORK = 2 ** 20;
/** Mesa's software driver silently ends a thread's loops after 65,535 turns. */
const THREAD_WORK_OF_LLVMPIPE = 2 ** 15;
const WANTED_FEATURES = ["subgroups", "shader-f16", "timestamp-query"] as const;

/** Which GPU to use, and how. */
export interface GpuOptions {
  /** The device to run on. By default, all models share one that is requested from `navigator.gpu`. */
  readonly gpuDevice?: GPUDevice;
  /** Lets products keep their weights, and multiply, in float16, if the device has `shader-f16`. */
  readonly float16?: boolean;
}

/** Buffers pass between models only if those have one device. */
const requested = new WeakMap<GPU, Promise<GPUDevice>>();

function unavailable(why: string, cause?: unknown): KernletError {
  return new KernletError("DeviceUnavailable", `WebGPU is not available: ${why}`, { cause });
}

async function request(gpu: GPU): Promise<GPUDevice> {
  try {
    const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
    if (!adapter) throw unavailable("the host offers no adapter, since it has no GPU or does not allow its driver");
    const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
    return await adapter.requestDevice({
      requiredFeatures: WANTED_FEATURES.filter((feature) => adapter.features.has(feature)),
      requiredLimits: { maxBufferSize, maxStorageBufferBindingSize },
    });
  } catch (cause) {
    throw cause instanceof KernletError ? cause : unavailable(`the adapter gives no device: ${cause}`, cause);
  }
}

async function sharedDevice(): Promise<GPUDevice> {
  const gpu = globalThis.navigator?.gpu;
  if (!gpu) {
    const remedy = "a page needs HTTPS or localhost, and in Node pass a gpuDevice, such as one from the package webgpu";
    throw unavailable(`there is no navigator.gpu: ${remedy}`);
  }
  const known = requested.get(gpu);
  const device = await known?.catch(() => undefined);
  if (device && !isLost(device)) return device;
  if (requested.get(gpu) === known) requested.set(gpu, request(gpu));
  return requested.get(gpu) as Promise<GPUDevice>;
}

/** @throws `DeviceUnavailable` */
export async function findDevice({ gpuDevice, float16 }: GpuOptions): Promise<[GPUDevice, Capabilities]> {
  if (gpuDevice !== undefined && typeof gpuDevice?.createComputePipelineAsync !== "function") {
    throw new KernletError("InvalidArgument", "gpuDevice must be a GPUDevice");
  }
  const device = gpuDevice ?? (await sharedDevice());
  const { features, limits, adapterInfo: info } = device;
  // The news of an earlier loss takes one turn to arrive.
  if (isLost(device) || (await Promise.resolve().then(() => isLost(device))))
    throw unavailable("the device has been lost");
  if (limits.maxComputeWorkgroupSizeX < GROUP_SIZE)
    throw unavailable(`its workgroups hold fewer than ${GROUP_SIZE} threads`);
  const largest = Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize, LARGEST_BINDING);
  const hasSubgroupIds = globalThis.navigator?.gpu?.wgslLanguageFeatures?.has("subgroup_id") === true;
  return [
    device,
    {
      bindingBytes: largest - (largest % BINDING_ALIGNMENT),
      threadWork: /llvmpipe/.test(`${info?.device} ${info?.description}`) ? THREAD_WORK_OF_LLVMPIPE : THREAD_WORK,
      hasSubgroups: features.has("subgroups") && hasSubgroupIds,
      usesFloat16: float16 === true && features.has("shader-f16"),
    },
  ];
}
