import { KernletError, quote } from "@kernlet/tensor-types";
import { openWebGpu } from "@kernlet/webgpu";
import type { ChooseDevice, DeviceName, DeviceOptions } from "./device.ts";

const OPENERS: Readonly<Record<DeviceName, ChooseDevice>> = {
  wasm: async () => undefined,
  webgpu: async (options) => ({ name: "webgpu", ...(await openWebGpu(options)) }),
};

function namesIn({ device }: DeviceOptions): DeviceName[] {
  const names = [device].flat();
  const isKnown = (name: unknown): name is DeviceName => typeof name === "string" && Object.hasOwn(OPENERS, name);
  if (names.length > 0 && names.every(isKnown)) return names;
  const known = Object.keys(OPENERS).map(quote).join(", ");
  const given = names.length > 0 ? quote(String(names.find((name) => !isKnown(name)))) : "an empty list";
  throw new KernletError("InvalidArgument", `device must be one of ${known}, or a list of them, got ${given}`);
}

/** Takes the first device that is available. If none is, the error says why for each. */
export const chooseDevice: ChooseDevice = async (options) => {
  const refusals: KernletError[] = [];
  for (const name of namesIn(options)) {
    try {
      return await OPENERS[name](options);
    } catch (error) {
      if (!(error instanceof KernletError && error.code === "DeviceUnavailable")) throw error;
      refusals.push(error);
    }
  }
  throw new KernletError("DeviceUnavailable", refusals.map(({ message }) => message).join(". "), {
    cause: refusals[0].cause,
  });
};
