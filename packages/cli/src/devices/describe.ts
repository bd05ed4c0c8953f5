import type { DeviceName, GpuModel, Model } from "kernlet";
import { printError, type ReportOptions, type Terminal } from "../terminal/report.ts";
import { DEFAULT_DEVICE } from "./devices.ts";
import type { DeviceFlags } from "./flags.ts";

/** Where a model ran. All but the name are for a GPU. */
export interface DeviceReport {
  readonly name: DeviceName;
  readonly adapter?: string;
  /** Whether the adapter only imitates a GPU, on the CPU. */
  readonly software?: boolean;
  /** Whether float16 was both asked for and to be had. */
  readonly float16?: boolean;
}

/** Describes a model's device, unless it is the default. */
export function describeDevice(model: Model | GpuModel, { float16 = false }: DeviceFlags): DeviceReport | undefined {
  if (model.device === DEFAULT_DEVICE) return undefined;
  if (!("gpuDevice" in model)) return { name: model.device };
  const { adapterInfo: info, features } = model.gpuDevice;
  // Older hosts have no adapterInfo, and any of its fields may be empty.
  const adapter = [info?.vendor, info?.device || info?.architecture].filter(Boolean).join(" ") || info?.description;
  return {
    name: model.device,
    adapter: adapter || undefined,
    software: info?.isFallbackAdapter === true,
    float16: float16 && features.has("shader-f16"),
  };
}

/** A device as the rows of a table: one, or none for the default. */
export function deviceRows(device: DeviceReport | undefined): string[][] {
  if (!device) return [];
  const { name, adapter, software, float16 } = device;
  return [["Device", [name, adapter, software && "in software", float16 && "float16"].filter(Boolean).join(", ")]];
}

/** Warns if `--float16` has had no effect. */
export function warnOfFloat32(terminal: Terminal, options: ReportOptions & DeviceFlags, device?: DeviceReport): void {
  if (!options.float16 || device?.float16 !== false) return;
  const message = "this adapter lacks shader-f16, so --float16 has no effect";
  printError(terminal, options, "warning", { code: "NoFloat16", message });
}
