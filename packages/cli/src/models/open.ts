import { quote } from "@kernlet/tensor-types";
import { type DeviceLoadOptions, type GpuModel, loadModel, type Model } from "kernlet";
import { DEVICES } from "../devices/devices.ts";
import { checkDeviceFlags, type DeviceFlags } from "../devices/flags.ts";
import { EXIT, stage } from "../failure.ts";
import type { ModelFile } from "./file.ts";
import type { ModelFlags } from "./flags.ts";
import { shapesByName } from "./shapes.ts";

/** What a command's flags ask of any model. Their device is made ready, so that a timed load does not include that. */
export async function deviceOptionsOf(flags: ModelFlags & DeviceFlags): Promise<DeviceLoadOptions> {
  const { memoryLimit, seed, device, float16, threads } = flags;
  checkDeviceFlags(flags);
  await DEVICES[device].provide?.();
  return { memoryLimit, seed, device, float16, threads };
}

/** What a command's flags ask of `loadModel`. */
export async function loadOptionsOf(file: ModelFile, flags: ModelFlags & DeviceFlags): Promise<DeviceLoadOptions> {
  const shapes = flags.shape && shapesByName((await file.read()).graph, flags.shape);
  return { ...(await deviceOptionsOf(flags)), shapes };
}

/** Loads a model. */
export function openModel({ path, source }: ModelFile, options: DeviceLoadOptions): Promise<Model | GpuModel> {
  return stage(EXIT.badModel, quote(path), () => loadModel(source, options));
}
