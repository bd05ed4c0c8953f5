import { KernletError, type Tensor, type TypedArray, zeros } from "@kernlet/tensor-types";
import type { Block, Claim } from "./caches.ts";
import type { Observer } from "./profile.ts";
import type { Content, DeviceBuffer, Held, KernelRun } from "./program.ts";
import type { SizeValues } from "./sizes.ts";
import type { Task } from "./task.ts";

/** What a device needs of the run that is under way. */
export interface Run {
  readonly observer?: Observer;
  /** Counts one iteration of a loop. @throws `LoopLimit` */
  iterate(label: string): void;
}

/** A run of kernels that is ready to go on a device. */
export interface LinkedRun {
  readonly callCount: number;
  /**
   * Reads its inputs from the registers, and puts its results there. Those last until the device runs or links again.
   * A device that may have to wait returns that work as a task.
   */
  submit(registers: Content[], sizes: SizeValues, run: Run): Task | undefined;
  release(): void;
}

/** A cache with room to grow. See `Growth`. */
export interface Grown {
  /** Holds the tensor, until it is freed. */
  readonly buffer: DeviceBuffer;
  /** All the memory that it lies in, for as long as `buffer` lasts. */
  readonly whole: DeviceBuffer;
  readonly room: number;
  readonly isShared: boolean;
}

/** Where a model's kernels run, and its buffers lie. */
export interface Device {
  readonly threads: number;
  readonly memoryBytes: number;
  readonly memoryLimit: number;
  link(run: KernelRun): LinkedRun;
  allocate(bytes: number): DeviceBuffer;
  /** Puts the rows of `past` at the start of each head in a new block. @param old Its claim, on a block of such heads. */
  moveRows(past: Tensor | Held, old: Claim | undefined, block: Block): void;
  free(buffer: DeviceBuffer): void;
  /** Frees what a buffer has beyond its first `bytes`. */
  shrink(buffer: DeviceBuffer, bytes: number): void;
  /** Copies a tensor to the start of a buffer. */
  write(buffer: DeviceBuffer, source: Tensor | Held): void;
  /** Present if reading must wait: readies those that are held for `read`, and raises the faults of the kernels so far. */
  fetch?(contents: readonly Content[]): Task;
  /** Copies a tensor into an array of its type and length. */
  read(source: Held, target: TypedArray): void;
  /** Frees the memory that only a run under way needs, and leaves all free memory in one piece. */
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
  const { dtype, shape, quantization } = held;
  const tensor = zeros(dtype, shape);
  device.read(held, tensor.data as TypedArray);
  return quantization ? { ...tensor, quantization } : tensor;
}
