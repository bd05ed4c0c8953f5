// The one place that decides where a session runs.
import type { DeviceLoadOptions, DeviceName } from "kernlet";
import { invalid, isObject } from "../errors.ts";
import { sharedDevice } from "../gpu/shared-device.ts";
import type { SessionOptions } from "./settings.ts";

const CPU: DeviceName = "wasm";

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
  if (!provider) return { device: CPU };
  // A worker has to find a device of its own.
  if (isInWorker) return { device: ["webgpu", CPU] };
  const gpuDevice = provider.device ?? (await sharedDevice());
  return gpuDevice ? { device: ["webgpu", CPU], gpuDevice } : { device: CPU };
}
