import type { Allocation, Heap } from "./heap.ts";
import type { Constant } from "./program.ts";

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

  /** The address of an arena of at least `bytes`. It moves when it has to grow. */
  arena(bytes: number): number {
    if (!this.arenaAllocation || this.arenaAllocation.size < bytes) {
      if (this.arenaAllocation) this.heap.free(this.arenaAllocation);
      this.arenaAllocation = undefined;
      [this.arenaAllocation] = this.heap.allocate([bytes]);
    }
    return this.arenaAllocation.address;
  }

  /**
   * Writes those of the constants that are not in memory yet, and counts one more user of each.
   * @param beforeWriting Called when all have their places, of which the new ones hold zeros.
   */
  retain(constants: readonly Constant[], beforeWriting: (residents: readonly Resident[]) => void): Resident[] {
    const missing = constants.filter((constant) => !this.residents.get(constant)?.users);
    const allocations = this.heap.allocate(missing.map(({ byteLength }) => byteLength));
    for (const [i, constant] of missing.entries())
      this.residents.set(constant, { allocation: allocations[i], users: 0 });
    const residents = constants.map((constant) => this.residents.get(constant) as Resident);
    try {
      beforeWriting(residents);
      missing.forEach((constant, i) => {
        const { address } = allocations[i];
        constant.write(this.heap.bytes.subarray(address, address + constant.byteLength));
      });
    } catch (error) {
      for (const allocation of allocations) this.heap.free(allocation);
      throw error;
    }
    for (const resident of residents) resident.users++;
    return residents;
  }

  release(residents: readonly Resident[]): void {
    for (const resident of residents) if (--resident.users === 0) this.heap.free(resident.allocation);
  }
}
