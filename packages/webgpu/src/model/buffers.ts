// Checks the buffers that callers bring.
import type { Held } from "@kernlet/runtime";
import { byteLength, checkShape, formatType, KernletError, type TensorType } from "@kernlet/tensor-types";
import { COPY_DST, COPY_SRC } from "../device/flags.ts";
import type { Region } from "../device/pool.ts";
import { roundUp } from "../round-up.ts";
import type { GpuTensor } from "./types.ts";

const USAGES = { COPY_SRC, COPY_DST } as const;

export function isGpuBuffer(given: unknown): given is GPUBuffer {
  return typeof (given as Partial<GPUBuffer> | null | undefined)?.mapAsync === "function";
}

/** The start of a caller's buffer, if that can be used for a tensor. @param subject What the messages call the buffer. */
export function regionIn(gpu: GPUBuffer, type: TensorType, usage: keyof typeof USAGES, subject: string): Region {
  const size = byteLength(type);
  if (!(gpu.usage & USAGES[usage])) throw new KernletError("InvalidArgument", `${subject} needs the usage ${usage}`);
  if (gpu.mapState !== "unmapped") throw new KernletError("InvalidArgument", `${subject} is mapped`);
  if (gpu.size >= roundUp(size, 4)) return { gpu, offset: 0, size };
  throw new KernletError(
    "InvalidShape",
    `${subject} has ${gpu.size} bytes, and ${formatType(type)} takes ${roundUp(size, 4)}`,
  );
}

/** What stands behind an input, if it lies in a caller's buffer. */
export function heldInBuffer(input: unknown): Held | undefined {
  if (isGpuBuffer(input)) throw new KernletError("InvalidArgument", "pass a GPUBuffer as { dtype, shape, gpuBuffer }");
  const { dtype, shape, gpuBuffer } = (input ?? {}) as Partial<GpuTensor>;
  if (gpuBuffer === undefined) return undefined;
  if (!isGpuBuffer(gpuBuffer)) throw new KernletError("InvalidArgument", "its gpuBuffer is no GPUBuffer");
  if (dtype === undefined || dtype === "string")
    throw new KernletError("InvalidType", `a GPUBuffer cannot hold ${dtype}`);
  const type = { dtype, shape: shape as number[] };
  checkShape(type.shape);
  return { ...type, buffer: regionIn(gpuBuffer, type, "COPY_SRC", "its buffer") };
}
