import { KernletError } from "@kernlet/tensor-types";
import { openWebGpu } from "@kernlet/webgpu";
import { chooser } from "./choose.ts";
import type { ChooseDevice } from "./device.ts";

export const chooseDevice: ChooseDevice = /* @__PURE__ */ chooser({
  webgpu: openWebGpu,
  async native() {
    throw new KernletError("DeviceUnavailable", "native code is not available: it needs Kernlet's entry for Node");
  },
});
