import { importing } from "../engines/importing.ts";
import { chooser } from "./choose.ts";
import type { ChooseDevice } from "./device.ts";

/** Only a program that asks for a device loads its code. */
export const chooseDevice: ChooseDevice = /* @__PURE__ */ chooser({
  webgpu: async (options) => (await importing(() => import("@kernlet/webgpu"))).openWebGpu(options),
  native: async ({ native, signal }) => (await importing(() => import("@kernlet/native"))).openNative(native, signal),
});
