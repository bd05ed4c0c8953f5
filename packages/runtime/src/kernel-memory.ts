import type { Allocation, Heap } from "./heap.ts";
import type { Constant } from "./program.ts";

/** About how much packing it takes for an engine to find its loops hot. */
const HEAD_START_BYTES = 100_000;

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
   * @param startWork Starts work for the engine's background threads. It is called early, but not at once, or the
   * loops that pack weights would wait behind that work to be optimised.
   */
  retain(constants: readonly Constant[], startWork: () => void): Resident[] {
    const missing = constants.filter((constant) => !this.residents.get(constant)?.users);
    const allocations = this.heap.allocate(missing.map(({ byteLength }) => byteLength));
    for (const [i, constant] of missing.entries())
      this.residents.set(constant, { allocation: allocations[i], users: 0 });
    const residents = constants.map((constant) => this.residents.get(constant) as Resident);
    try {
      let next = 0;
      const writeBytes = (most: number): void => {
        for (let written = 0; written < most && next < missing.length; next++) {
          const [constant, { address }] = [missing[next], allocations[next]];
          constant.write(this.heap.bytes.subarray(address, address + constant.byteLength));
          written += constant.byteLength;
        }
      };
      writeBytes(HEAD_START_BYTES);
      startWork();
      writeBytes(Infinity);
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
