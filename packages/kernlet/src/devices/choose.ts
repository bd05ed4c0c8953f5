import { KernletError, quote } from "@kernlet/tensor-types";
import { untilAborted } from "../abort.ts";
import type { ChooseDevice, DeviceName, DeviceOptions, Opener } from "./device.ts";

const NAMES: readonly unknown[] = ["wasm", "webgpu", "native"] satisfies DeviceName[];

function namesIn({ device }: DeviceOptions): DeviceName[] {
  const names = [device].flat();
  const isKnown = (name: unknown): name is DeviceName => NAMES.includes(name);
  if (names.length > 0 && names.every(isKnown)) return names;
  const known = NAMES.map(String).map(quote).join(", ");
  const given = names.length > 0 ? quote(String(names.find((name) => !isKnown(name)))) : "an empty list";
  throw new KernletError("InvalidArgument", `device must be one of ${known}, or a list of them, got ${given}`);
}

/** Takes the first device that is available for a model. If none is, the error says why for each. */
export function chooser(openers: Readonly<Record<Exclude<DeviceName, "wasm">, Opener>>): ChooseDevice {
  return async (options, use) => {
    const refusals: KernletError[] = [];
    for (const name of namesIn(options)) {
      try {
        if (name === "wasm") return await use();
        return await use({ name, ...(await untilAborted(openers[name](options), options.signal)) });
      } catch (error) {
        if (!(error instanceof KernletError && error.code === "DeviceUnavailable")) throw error;
        refusals.push(error);
      }
    }
    const reasons = refusals.map(({ message }) => message).join(". ");
    throw new KernletError("DeviceUnavailable", reasons, { cause: refusals[0].cause });
  };
}
