import { EXIT, Failure, messageOf } from "../failure.ts";

function refuse(error: unknown): never {
  const why =
    (error as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND"
      ? 'which is not installed: run "npm install webgpu" where Kernlet is installed'
      : `which does not load on this machine: ${messageOf(error).split("\n")[0]}`;
  throw new Failure(EXIT.noDevice, "DeviceUnavailable", `in Node, --device webgpu needs the package webgpu, ${why}`);
}

/** Gives this process a `navigator.gpu` from Dawn, unless its host has one. */
export async function provideWebGpu(): Promise<void> {
  if (globalThis.navigator?.gpu) return;
  const { create } = await import("webgpu").catch(refuse);
  // Dawn offers shader-f16 on NVIDIA under Vulkan only with this toggle.
  const gpu = create(["enable-dawn-features=vulkan_enable_f16_on_nvidia"]);
  // Dawn ends when this object is collected, so it stays in a global.
  globalThis.navigator ??= {} as Navigator;
  Object.assign(navigator, { gpu });
}
