// Copies of buffers that lie outside any model's memory.
import { KernletError } from "kernlet";

// `GPUBufferUsage` is no global in Node.
const MAP_READ = 1;
const COPY_SRC = 4;
const COPY_DST = 8;
const STORAGE = 128;

/** Shaders that were written for ONNX Runtime's buffers read them in vectors of this size. */
const ALIGNMENT = 16;

const roundUp = (bytes: number, unit: number): number => Math.ceil(bytes / unit) * unit;

function copyOf(device: GPUDevice, source: GPUBuffer, bytes: number, usage: number): GPUBuffer {
  const copy = device.createBuffer({ size: roundUp(bytes || 1, ALIGNMENT), usage });
  const encoder = device.createCommandEncoder();
  encoder.copyBufferToBuffer(source, 0, copy, 0, roundUp(bytes, 4));
  device.queue.submit([encoder.finish()]);
  return copy;
}

export function canBeCopied({ usage }: GPUBuffer): boolean {
  return (usage & COPY_SRC) !== 0;
}

/** A new buffer with the first bytes of another, and the usage that ONNX Runtime's outputs have. */
export function duplicate(device: GPUDevice, source: GPUBuffer, bytes: number): GPUBuffer {
  return copyOf(device, source, bytes, STORAGE | COPY_SRC | COPY_DST);
}

/** A buffer's first bytes, as they are at the call. */
export async function download(device: GPUDevice, source: GPUBuffer, bytes: number): Promise<ArrayBuffer> {
  // A copy that WebGPU refuses would otherwise read as zeros.
  device.pushErrorScope("validation");
  const staging = copyOf(device, source, bytes, MAP_READ | COPY_DST);
  const [report, mapping] = await Promise.allSettled([device.popErrorScope(), staging.mapAsync(MAP_READ)]);
  try {
    if (report.status === "fulfilled" && report.value) {
      throw new KernletError("DeviceFailed", `WebGPU refused to read the tensor's buffer: ${report.value.message}`);
    }
    if (mapping.status === "fulfilled") return staging.getMappedRange().slice(0, bytes);
    throw new KernletError("DeviceLost", "the GPU device was lost, and the tensor with it", { cause: mapping.reason });
  } finally {
    staging.destroy();
  }
}
