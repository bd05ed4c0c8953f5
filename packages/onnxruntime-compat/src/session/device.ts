// The one place that decides where a session runs.
import type { DeviceLoadOptions, DeviceName } from "kernlet";
import { env } from "../env.ts";
import { invalid, isObject } from "../errors.ts";
import { sharedDevice } from "../gpu/shared-device.ts";
import type { SessionOptions } from "./settings.ts";

const isCpu = (name: unknown): name is DeviceName => name === "wasm" || name === "native";

function deviceVariable(): string | undefined {
  try {
    return Reflect.get(globalThis, "process")?.env?.KERNLET_DEVICE;
  } catch {
    // Deno refuses without --allow-env.
    return undefined;
  }
}

function cpuDevices(): DeviceName[] {
  const { device } = env.kernlet;
  const variable = deviceVariable() || "wasm";
  const names = device === undefined ? variable.split(",").map((name) => name.trim()) : [device].flat();
  if (names.length > 0 && names.every(isCpu)) return names;
  const setting = device === undefined ? "KERNLET_DEVICE" : "env.kernlet.device";
  throw invalid(`${setting} must be wasm, native or a list of them, got ${JSON.stringify(device ?? variable)}`);
}

function webGpuIn({ executionProviders }: SessionOptions): { readonly device?: GPUDevice } | undefined {
  if (!Array.isArray(executionProviders ?? [])) throw invalid("executionProviders must be a list");
  return (executionProviders ?? [])
    .map((provider) => (isObject(provider) ? provider : { name: provider }))
    .find(({ name }) => name === "webgpu") as { device?: GPUDevice } | undefined;
}

/** As in ONNX Runtime, the CPU comes last wherever the list has it. Providers that Kernlet lacks are passed over. */
export async function deviceFor(
  options: SessionOptions,
  isInWorker: boolean,
): Promise<Pick<DeviceLoadOptions, "device" | "gpuDevice">> {
  const provider = webGpuIn(options);
  const cpus = cpuDevices();
  // Only a plain "wasm" spares a page the code that chooses among devices.
  const onCpu = { device: cpus.length === 1 ? cpus[0] : cpus };
  if (!provider) return onCpu;
  // A worker has to find a device of its own.
  if (isInWorker) return { device: ["webgpu", ...cpus] };
  const gpuDevice = provider.device ?? (await sharedDevice());
  return gpuDevice ? { device: ["webgpu", ...cpus], gpuDevice } : onCpu;
}
