// WebGPU in Node, through Dawn, for checks and benchmarks.
import { existsSync } from "node:fs";

/** The Vulkan driver that comes with Debian's Chromium. It shows whether results are right; its times mean nothing. */
const SWIFTSHADER = "/usr/lib/chromium/vk_swiftshader_icd.json";

/** Dawn ends with the object that it was created as, so that is never let go. */
let installed: Promise<GPU> | undefined;

async function start(software: boolean): Promise<GPU> {
  if (software && existsSync(SWIFTSHADER)) process.env.VK_ICD_FILENAMES ??= SWIFTSHADER;
  const { create, globals } = await import("webgpu");
  // Dawn offers shader-f16 on NVIDIA under Vulkan only with this toggle.
  const toggles = ["enable-dawn-features=vulkan_enable_f16_on_nvidia"];
  // With this extension, SwiftShader takes a millisecond to compile the clearing of each word. Dawn can write a loop.
  if (software) toggles.push("disable-dawn-features=use_vulkan_zero_initialize_workgroup_memory_extension");
  const gpu = create(toggles);
  Object.assign(globalThis, globals);
  if (globalThis.navigator) Object.assign(navigator, { gpu });
  else Object.assign(globalThis, { navigator: { gpu } });
  return gpu;
}

/**
 * Gives this process a `navigator.gpu`, and WebGPU's other globals.
 * @param software Whether to use SwiftShader, unless `VK_ICD_FILENAMES` names a driver.
 */
export function installDawn({ software = false } = {}): Promise<GPU> {
  installed ??= start(software);
  return installed;
}

/** How often some work has made the calls that cost a run its time. */
export type CallCounts = Record<"dispatches" | "submits" | "shaders" | "bindGroups" | "buffers", number>;

/** Counts WebGPU's calls, on any device, while `work` is under way. It needs nothing from outside, so a page can run it. */
export async function countCalls(work: () => Promise<unknown>): Promise<CallCounts> {
  const counts = { dispatches: 0, submits: 0, shaders: 0, bindGroups: 0, buffers: 0 };
  const watched = [
    ["dispatches", GPUComputePassEncoder.prototype, "dispatchWorkgroups"],
    ["submits", GPUQueue.prototype, "submit"],
    ["shaders", GPUDevice.prototype, "createShaderModule"],
    ["bindGroups", GPUDevice.prototype, "createBindGroup"],
    ["buffers", GPUDevice.prototype, "createBuffer"],
  ] as const;
  const restorers = watched.map(([name, prototype, method]) => {
    const original = Reflect.get(prototype, method);
    Reflect.set(prototype, method, function (this: unknown, ...args: unknown[]) {
      counts[name]++;
      return original.apply(this, args);
    });
    return () => Reflect.set(prototype, method, original);
  });
  try {
    await work();
    return counts;
  } finally {
    for (const restore of restorers) restore();
  }
}
