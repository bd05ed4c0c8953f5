// Makes inputs of a drawable on the GPU, by the same kernel as on the CPU.
import { printWgsl } from "@kernlet/kerngen";
import { legalizeKernel } from "@kernlet/kerngen/gpu";
import { byteLength, KernletError } from "@kernlet/tensor-types";
import { imageKernel, kernelKeyOf, settingsOf } from "../image/kernel.ts";
import type { Size } from "../image/pixels.ts";
import type { Plan } from "../image/plan.ts";
import type { Drawable } from "../image/sources.ts";
import type { Frame } from "./frame.ts";
import { Spares } from "./spares.ts";

/** The tasks of a workgroup in `printWgsl`, and the most workgroups along an axis. */
const [GROUP_SIZE, MOST_GROUPS] = [64, 65535];
/** A texture's rows are copied in multiples of this many pixels. */
const ROW_STEP = 64;

/** A drawable's pixels on the GPU. */
interface Copy {
  readonly texture: GPUTexture;
  readonly pixels: GPUBuffer;
}

/** What makes one model's input. */
interface Sampler {
  readonly key: string;
  readonly pipeline: GPUComputePipeline;
  readonly settings: GPUBuffer;
  readonly result: GPUBuffer;
  bound?: { readonly pixels: GPUBuffer; readonly group: GPUBindGroup };
}

const [copies, samplers] = [new Spares<Copy>(), new Spares<Sampler>()];

function newBuffer(device: GPUDevice, bytes: number): GPUBuffer {
  const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
  return device.createBuffer({ size: 4 * Math.ceil(bytes / 4), usage });
}

/** Makes some calls, and tells later whether WebGPU refused one. It would otherwise go on with zeros. */
function watched(device: GPUDevice, calls: () => void): Promise<void> {
  device.pushErrorScope("validation");
  let report: Promise<GPUError | null>;
  try {
    calls();
  } finally {
    // A lost device is for the model's run to report.
    report = device.popErrorScope().catch(() => null);
  }
  return report.then((error) => {
    if (error) throw new KernletError("DeviceFailed", `WebGPU cannot take the image: ${error.message}`);
  });
}

async function samplerFor(device: GPUDevice, plan: Plan, settingsBytes: number): Promise<Sampler> {
  const [key, spare] = [kernelKeyOf(plan), samplers.take(plan.input)];
  if (spare?.key === key) return spare;
  for (const buffer of [spare?.settings, spare?.result]) buffer?.destroy();
  const module = device.createShaderModule({ code: printWgsl(legalizeKernel(imageKernel(plan))) });
  const pipeline = await device.createComputePipelineAsync({ layout: "auto", compute: { module } });
  const result = newBuffer(device, byteLength({ dtype: plan.input.dtype, shape: plan.shape }));
  return { key, pipeline, settings: newBuffer(device, settingsBytes), result };
}

function dispatch(device: GPUDevice, sampler: Sampler, pixels: GPUBuffer, { width, height }: Size): void {
  const { pipeline, settings, result } = sampler;
  if (sampler.bound?.pixels !== pixels) {
    const entries = [pixels, settings, result].map((buffer, binding) => ({ binding, resource: { buffer } }));
    sampler.bound = { pixels, group: device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }) };
  }
  const groups = Math.ceil((width * height) / GROUP_SIZE);
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, sampler.bound.group);
  pass.dispatchWorkgroups(Math.min(groups, MOST_GROUPS), Math.ceil(groups / MOST_GROUPS));
  pass.end();
  device.queue.submit([encoder.finish()]);
}

function copyFor(device: GPUDevice, owner: object, size: Size, bytes: number): Copy {
  const spare = copies.take(owner);
  if (spare?.texture.width === size.width && spare.texture.height === size.height) return spare;
  for (const old of [spare?.texture, spare?.pixels]) old?.destroy();
  const usage = GPUTextureUsage.COPY_DST | GPUTextureUsage.COPY_SRC | GPUTextureUsage.RENDER_ATTACHMENT;
  return { texture: device.createTexture({ size, format: "rgba8unorm", usage }), pixels: newBuffer(device, bytes) };
}

/** Copies a drawable within the GPU, unless it is too large for that, or the browser will not. Reading it then says why, or works. */
export function openOnGpu(device: GPUDevice, owner: object, source: Drawable, size: Size): Frame | undefined {
  const { limits, queue } = device;
  const rowLength = ROW_STEP * Math.ceil(size.width / ROW_STEP);
  const bytes = 4 * rowLength * size.height;
  if (Math.max(size.width, size.height) > limits.maxTextureDimension2D || bytes > limits.maxStorageBufferBindingSize) {
    return undefined;
  }
  const copy = copyFor(device, owner, size, bytes);
  const { texture, pixels } = copy;
  const close = (): void => copies.giveBack(owner, copy);
  let copied: Promise<void>;
  try {
    copied = watched(device, () => {
      queue.copyExternalImageToTexture({ source: source as ImageBitmap }, { texture }, size);
      const encoder = device.createCommandEncoder();
      encoder.copyTextureToBuffer({ texture }, { buffer: pixels, bytesPerRow: 4 * rowLength }, size);
      queue.submit([encoder.finish()]);
    });
  } catch {
    close();
    return undefined;
  }
  copied.catch(() => {});
  return {
    ...size,
    async withInput(plan, use) {
      const settings = settingsOf(plan, rowLength);
      const sampler = await samplerFor(device, plan, settings.byteLength);
      const sampled = watched(device, () => {
        queue.writeBuffer(sampler.settings, 0, settings);
        dispatch(device, sampler, pixels, plan.preparation);
      });
      const using = use({ dtype: plan.input.dtype, shape: plan.shape, gpuBuffer: sampler.result });
      const [result] = await Promise.all([
        using.finally(() => samplers.giveBack(plan.input, sampler)),
        copied,
        sampled,
      ]);
      return result;
    },
    close,
  };
}
