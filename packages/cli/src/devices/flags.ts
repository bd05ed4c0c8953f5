import { type Command, Option } from "commander";
import type { DeviceName } from "kernlet";
import { wrongUsage } from "../failure.ts";
import { DEFAULT_DEVICE, DEVICES } from "./devices.ts";

/** The flags that say where a model runs. */
export interface DeviceFlags {
  readonly device: DeviceName;
  readonly float16?: boolean;
  /** Only `bench` has it. */
  readonly threads?: number;
}

/** Adds `--device` and `--float16`. */
export function addDeviceFlags(command: Command): Command {
  return command
    .addOption(
      new Option("--device <name>", "where to run the model").choices(Object.keys(DEVICES)).default(DEFAULT_DEVICE),
    )
    .option("--float16", "on a GPU, keep weights and multiply in float16");
}

/** Refuses the flags that the device would ignore. */
export function checkDeviceFlags({ device, float16, threads = 1 }: DeviceFlags): void {
  const { isGpu } = DEVICES[device];
  const misplaced = isGpu ? threads > 1 && "--threads is for the CPU" : float16 && "--float16 is for a GPU";
  if (misplaced) throw wrongUsage(`${misplaced}, and --device is ${device}`);
}
