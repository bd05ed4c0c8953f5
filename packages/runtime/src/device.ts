import { byteLength, bytesOf, KernletError, type Tensor, typeOf, zeros } from "@kernlet/tensor-types";
import type { Observer } from "./profile.ts";
import type { Content, DeviceBuffer, Held, KernelRun } from "./program.ts";
import type { SizeValues } from "./sizes.ts";

/** What a device needs of the run that is under way. */
export interface Run {
  readonly observer?: Observer;
  /** Counts one iteration of a loop. @throws `LoopLimit` */
  iterate(label: string): void;
}

/** A run of kernels that is ready to go on a device. */
export interface LinkedRun {
  readonly callCount: number;
  /** Reads its inputs from the registers, and puts its results there. Those last until the device runs or links again. */
  submit(registers: Content[], sizes: SizeValues, run: Run): void;
  release(): void;
}

/** Where a model's kernels run, and its buffers lie. */
export interface Device {
  readonly threads: number;
  readonly memoryBytes: number;
  readonly memoryLimit: number;
  link(run: KernelRun): LinkedRun;
  allocate(bytes: number): DeviceBuffer;
  free(buffer: DeviceBuffer): void;
  /** Copies a tensor to the start of a buffer. */
  write(buffer: DeviceBuffer, source: Tensor | Held): void;
  /** Fills `target` from the start of a buffer. */
  read(buffer: DeviceBuffer, target: Uint8Array): void;
  /** Frees the memory that only a run under way needs. */
  rest(): void;
  dispose(): void;
}

/** A device has no room, which dropping what is idle there may mend. */
export class NoRoom extends KernletError {}

export function isHeld(content: Content): content is Held {
  return content !== null && "buffer" in content;
}

/** Reads a held tensor into a new plain one. */
export function download(device: Device, held: Held): Tensor {
  const { dtype, shape } = held;
  const { data } = zeros(dtype, shape);
  const tensor = { ...typeOf(held), data } as Tensor;
  if (byteLength(held) > 0) device.read(held.buffer, bytesOf(tensor));
  return tensor;
}
