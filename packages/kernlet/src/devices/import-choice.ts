import { importing } from "../engines/importing.ts";
import type { ChooseDevice } from "./device.ts";

/** Only a program that asks for a device loads the code for any. */
export const importDevice: ChooseDevice = async (options, use) =>
  (await importing(() => import("./on-the-web.ts"))).chooseDevice(options, use);
