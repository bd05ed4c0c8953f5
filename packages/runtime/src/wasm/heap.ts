import { byteLength, bytesOf, KernletError, type Tensor, type TypedArray, typeInfo } from "@kernlet/tensor-types";
import { isHeld, NoRoom } from "../device.ts";
import type { Held } from "../program.ts";

const PAGE_BYTES = 65536;
const MOST_PAGES = 65536;
/** A cache line. */
const ALIGNMENT = 64;

/** A size rounded up so that what follows it starts on a cache line. */
export function aligned(bytes: number): number {
  return Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
}

/** A piece of the heap. Only the heap changes it, when it shrinks it or moves it. */
export interface Allocation {
  address: number;
  size: number;
}

/** A host sets a shared memory's whole maximum aside at once, and phones refuse a large one. */
function newMemory(limit: number, shared: boolean): WebAssembly.Memory {
  const maximum = Math.ceil(limit / PAGE_BYTES) || 1;
  try {
    return new WebAssembly.Memory(shared ? { initial: 1, maximum, shared } : { initial: 1 });
  } catch (cause) {
    const problem = shared
      ? `cannot reserve ${limit} bytes for threads: lower memoryLimit, or use one thread`
      : "gives no more WebAssembly memory: dispose of other models";
    const remedy = "Under ulimit -v, raise it or start Node with --disable-wasm-trap-handler";
    throw new KernletError("OutOfMemory", `the host ${problem}. ${remedy}`, { cause });
  }
}

/** A model's WebAssembly memory, with a first-fit allocator. */
export class Heap {
  readonly memory: WebAssembly.Memory;
  readonly limit: number;
  /** Rises whenever allocations move, so that whoever has written their addresses down can tell. */
  moves = 0;
  /** Told of the whole memory when that has grown, before its new part is touched. */
  onGrowth?: (bytes: Uint8Array) => void;
  /** In order of address. The last gap has no end. */
  private gaps: Allocation[] = [{ address: ALIGNMENT, size: Infinity }];
  private readonly taken = new Set<Allocation>();
  private view: Uint8Array;
  private wordView: Int32Array;

  constructor(limit: number, shared: boolean) {
    this.limit = Math.min(limit, MOST_PAGES * PAGE_BYTES);
    this.memory = newMemory(this.limit, shared);
    this.view = new Uint8Array(this.memory.buffer);
    this.wordView = new Int32Array(this.memory.buffer);
  }

  /** The whole memory. It is replaced when the heap grows. */
  get bytes(): Uint8Array {
    return this.view;
  }

  /** The whole memory, as words. */
  get words(): Int32Array {
    return this.wordView;
  }

  /** Instantiates a module of kernels on this memory, and returns them. */
  link(module: WebAssembly.Module): WebAssembly.Exports {
    try {
      return new WebAssembly.Instance(module, { env: { memory: this.memory } }).exports;
    } catch (cause) {
      if (cause instanceof WebAssembly.LinkError) {
        const remedy = "compile with sharedMemory for threads, and only for threads";
        throw new KernletError("InvalidArgument", `the kernels do not fit the memory: ${remedy}`, { cause });
      }
      const message = `the host has no room for the kernels: dispose of other models (${cause})`;
      throw new KernletError("OutOfMemory", message, { cause });
    }
  }

  /** Makes all of the allocations or none. */
  allocate(sizes: readonly number[], { zeroed = false } = {}): Allocation[] {
    const used = this.view.length;
    const allocations = sizes.map((size) => this.take(aligned(size || 1)));
    try {
      this.growTo(this.gaps[this.gaps.length - 1].address);
    } catch (error) {
      for (const allocation of allocations) this.free(allocation);
      throw error;
    }
    for (const { address, size } of zeroed ? allocations : [])
      this.view.fill(0, address, Math.min(address + size, used));
    return allocations;
  }

  /** Copies a tensor's data to an address. */
  write(address: number, source: Tensor | Held): void {
    if (isHeld(source)) {
      const from = (source.buffer as Allocation).address;
      this.view.copyWithin(address, from, from + byteLength(source));
    } else this.view.set(bytesOf(source), address);
  }

  /** Copies a tensor's data into an array of its type and length. */
  read({ dtype, buffer }: Held, target: TypedArray): void {
    // Going by bytes would ask a small array for its buffer, which an engine makes only then, and slowly.
    const source = new (typeInfo(dtype).array)(this.view.buffer, (buffer as Allocation).address, target.length);
    target.set(source as never);
  }

  free(allocation: Allocation): void {
    if (this.taken.delete(allocation)) this.addGap(allocation);
  }

  /** Frees what an allocation has beyond its first `bytes`. */
  shrink(allocation: Allocation, bytes: number): void {
    const size = aligned(bytes || 1);
    if (size >= allocation.size) return;
    this.addGap({ address: allocation.address + size, size: allocation.size - size });
    allocation.size = size;
  }

  /** Moves the allocations down until no gap lies between them. */
  compact(): void {
    let end = ALIGNMENT;
    for (const allocation of [...this.taken].sort((a, b) => a.address - b.address)) {
      const { address, size } = allocation;
      if (address !== end) this.view.copyWithin(end, address, address + size);
      allocation.address = end;
      end += size;
    }
    this.gaps = [{ address: end, size: Infinity }];
    this.moves++;
  }

  private addGap({ address, size }: Allocation): void {
    const { gaps } = this;
    const at = gaps.findIndex((gap) => gap.address > address);
    gaps.splice(at, 0, { address, size });
    for (const i of [at, at - 1]) {
      if (i >= 0 && gaps[i].address + gaps[i].size === gaps[i + 1].address) {
        gaps.splice(i, 2, { address: gaps[i].address, size: gaps[i].size + gaps[i + 1].size });
      }
    }
  }

  private take(size: number): Allocation {
    const at = this.gaps.findIndex((gap) => gap.size >= size);
    const { address, size: available } = this.gaps[at];
    this.gaps.splice(at, 1, ...(available > size ? [{ address: address + size, size: available - size }] : []));
    const allocation = { address, size };
    this.taken.add(allocation);
    return allocation;
  }

  private growTo(end: number): void {
    if (end > this.limit) {
      throw new NoRoom("MemoryLimit", `the model needs ${end} bytes of memory, and memoryLimit is ${this.limit}`);
    }
    if (end <= this.view.length) return;
    try {
      this.memory.grow(Math.ceil((end - this.view.length) / PAGE_BYTES));
    } catch (cause) {
      throw new NoRoom("OutOfMemory", `the host cannot give the model ${end} bytes of memory`, { cause });
    }
    this.view = new Uint8Array(this.memory.buffer);
    this.wordView = new Int32Array(this.memory.buffer);
    this.onGrowth?.(this.view);
  }
}
