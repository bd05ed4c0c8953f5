import { KernletError, type Shape, type Tensor, type TypedArray, zeros } from "@kernlet/tensor-types";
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
  /** Gives a float32 cache of `shape` that begins with the rows of `past`, and if it `mayShare`, perhaps with their memory. */
  grow(past: Tensor | Held, shape: Shape, mayShare: boolean): Grown;
  /** Another buffer with the same content and no memory of its own, if this one is a cache's. */
  share(buffer: DeviceBuffer): DeviceBuffer | undefined;
  free(buffer: DeviceBuffer): void;
  /** Frees what a buffer has beyond its first `bytes`. */
  shrink(buffer: DeviceBuffer, bytes: number): void;
  /** Copies a tensor to the start of a buffer. */
  write(buffer: DeviceBuffer, source: Tensor | Held): void;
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
