import type { Tensor, TypedArray } from "@kernlet/tensor-types";
import { type Block, type Claim, isClaim, released } from "../caches.ts";
import type { Device, LinkedRun } from "../device.ts";
import type { DeviceBuffer, Held, KernelRun } from "../program.ts";
import { moveRows, readClaim, writeAt } from "./claims.ts";
import { type Allocation, Heap } from "./heap.ts";
import { KernelMemory } from "./kernel-memory.ts";
import { LinkedKernels } from "./linked-kernels.ts";
import { type Processor, wasmProcessor } from "./processor.ts";

/** One WebAssembly memory, and the processor that works in it. */
export class WasmDevice implements Device {
  private readonly heap: Heap;
  private readonly memory: KernelMemory;
  private readonly processor: Processor;

  constructor(memoryLimit: number, processor: Processor = wasmProcessor()) {
    this.heap = new Heap(memoryLimit, processor.sharesHeap === true);
    this.memory = new KernelMemory(this.heap);
    this.processor = processor;
  }

  get threads(): number {
    return this.processor.threads;
  }

  get memoryBytes(): number {
    return this.heap.bytes.length;
  }

  get memoryLimit(): number {
    return this.heap.limit;
  }

  link(run: KernelRun): LinkedRun {
    const linked = new LinkedKernels(run, this.memory, this.processor);
    try {
      // A model that cannot fit says so as it loads.
      linked.reserveArena();
    } catch (error) {
      linked.release();
      throw error;
    }
    return linked;
  }

  allocate(bytes: number): Allocation {
    return this.heap.allocate([bytes])[0];
  }

  moveRows(past: Tensor | Held, old: Claim | undefined, block: Block): void {
    moveRows(this.heap, past, old, block);
  }

  free(buffer: DeviceBuffer): void {
    const allocation = released(buffer);
    if (allocation) this.heap.free(allocation as Allocation);
  }

  shrink(buffer: Allocation, bytes: number): void {
    this.heap.shrink(buffer, bytes);
  }

  write({ address }: Allocation, source: Tensor | Held): void {
    writeAt(this.heap, address, source);
  }

  read(source: Held, target: TypedArray): void {
    if (!isClaim(source.buffer)) this.heap.read(source, target);
    else readClaim(this.heap, source.buffer, new Uint8Array(target.buffer, target.byteOffset, target.byteLength));
  }

  rest(): void {
    this.memory.dropArena();
    this.heap.compact();
  }

  dispose(): void {
    this.processor.stop();
  }
}
