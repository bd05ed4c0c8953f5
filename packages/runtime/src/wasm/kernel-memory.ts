import type { Constant } from "../program.ts";
import type { Allocation, Heap } from "./heap.ts";

/** An arena that has to grow takes this much more, so that a length which rises by ones seldom grows the memory. */
const HEADROOM = 1.125;

/** A constant in the heap. */
export interface Resident {
  readonly allocation: Allocation;
  users: number;
}

/** What a model's kernels share: one copy of each constant, and one arena, since only one run is under way at a time. */
export class KernelMemory {
  readonly heap: Heap;
  private readonly residents = new WeakMap<Constant, Resident>();
  private arenaAllocation: Allocation | undefined;

  constructor(heap: Heap) {
    this.heap = heap;
  }

  /** The address of an arena of at least `bytes`. It may move when it has to grow. */
  arena(bytes: number, mayGrowAgain: boolean): number {
    const old = this.arenaAllocation;
    if (old && old.size >= bytes) return old.address;
    this.dropArena();
    const isAmple = old && mayGrowAgain && old.address + HEADROOM * bytes < this.heap.limit / 2;
    [this.arenaAllocation] = this.heap.allocate([isAmple ? HEADROOM * bytes : bytes]);
    return this.arenaAllocation.address;
  }

  dropArena(): void {
    if (this.arenaAllocation) this.heap.free(this.arenaAllocation);
    this.arenaAllocation = undefined;
  }

  /**
   * Writes those of the constants that are not in memory yet, and counts one more user of each.
   * @param onProgress Told how many bytes have been written, and `Infinity` at the end.
   */
  retain(constants: readonly Constant[], onProgress?: (bytes: number) => void): Resident[] {
    const missing = constants.filter((constant) => !this.residents.get(constant)?.users);
    const sizes = missing.map(({ byteLength }) => byteLength);
    const allocations = this.heap.allocate(sizes, { zeroed: true });
    try {
      let written = 0;
      for (const [i, constant] of missing.entries()) {
        const { address } = allocations[i];
        constant.write(this.heap.bytes.subarray(address, address + constant.byteLength));
        this.residents.set(constant, { allocation: allocations[i], users: 0 });
        written += constant.byteLength;
        onProgress?.(written);
      }
      onProgress?.(Infinity);
    } catch (error) {
      for (const allocation of allocations) this.heap.free(allocation);
      throw error;
    }
    const residents = constants.map((constant) => this.residents.get(constant) as Resident);
    for (const resident of residents) resident.users++;
    return residents;
  }

  release(residents: readonly Resident[]): void {
    for (const resident of residents) if (--resident.users === 0) this.heap.free(resident.allocation);
  }
}
