import { env } from "../env.ts";
import { invalid } from "../errors.ts";

/** What Kernlet's shaders make use of. */
const WANTED_FEATURES = ["subgroups", "shader-f16"] as const;

/** Sessions that are created together wait for the same device. */
let requesting: Promise<GPUDevice | undefined> | undefined;

async function request(): Promise<GPUDevice | undefined> {
  const flags: Partial<typeof env.webgpu> = env.webgpu;
  const { powerPreference = "high-performance", forceFallbackAdapter } = flags;
  const adapter =
    flags.adapter ?? (await globalThis.navigator?.gpu?.requestAdapter({ powerPreference, forceFallbackAdapter }));
  if (!adapter) return undefined;
  const { maxBufferSize, maxStorageBufferBindingSize } = adapter.limits;
  const device = await adapter.requestDevice({
    requiredFeatures: WANTED_FEATURES.filter((feature) => adapter.features.has(feature)),
    requiredLimits: { maxBufferSize, maxStorageBufferBindingSize },
  });
  // An adapter gives only one device, so the next session needs a new one of each.
  device.lost.then(() => {
    if (flags.device === device) flags.device = undefined;
    if (flags.adapter === adapter) flags.adapter = undefined;
  });
  Object.assign(flags, { adapter, device });
  return device;
}

/** `env.webgpu.device`, which is requested if it is not set. It gives nothing where the host has no GPU to offer. */
export async function sharedDevice(): Promise<GPUDevice | undefined> {
  const { device, adapter, powerPreference = "low-power" } = env.webgpu;
  if (device) return device;
  if (adapter && typeof adapter.requestDevice !== "function") throw invalid("env.webgpu.adapter must be a GPUAdapter");
  if (powerPreference !== "low-power" && powerPreference !== "high-performance") {
    throw invalid('env.webgpu.powerPreference must be "low-power" or "high-performance"');
  }
  requesting ??= request()
    .catch(() => undefined)
    .finally(() => {
      requesting = undefined;
    });
  return requesting;
}
