import type { KernelCall } from "@kernlet/runtime";
import { failureOf } from "@kernlet/runtime/devices";
import { BINDING_ALIGNMENT } from "../capabilities.ts";
import type { Lot, Pool, Region } from "./pool.ts";

/** The statuses of a run's kernels in one buffer, so that one write clears them and one copy reads them. */
export class Ledger {
  readonly lot: Lot;
  /** What the buffer is to start a run with. */
  readonly start: Uint8Array;
  /** The word that halts the run comes first. */
  readonly halt: Region;
  /** By their buffers in the run's plan. */
  readonly statuses = new Map<number | undefined, Region>();
  private readonly calls: readonly KernelCall[];

  /** @param calls Those that can fail, in order. */
  constructor(calls: readonly KernelCall[], pool: Pool) {
    this.calls = calls;
    this.start = new Uint8Array((calls.length + 1) * BINDING_ALIGNMENT);
    this.lot = pool.take(this.start.length, { isExact: true });
    const regionAt = (line: number): Region => ({
      gpu: this.lot.gpu,
      offset: line * BINDING_ALIGNMENT,
      size: BINDING_ALIGNMENT,
    });
    this.halt = regionAt(0);
    for (const [i, { failure }] of calls.entries()) this.statuses.set(failure?.buffer, regionAt(i + 1));
  }

  /** Throws the first failure that the buffer's content shows. */
  check({ buffer, byteOffset, length }: Uint8Array): void {
    const words = new Int32Array(buffer, byteOffset, length / 4);
    for (const [i, call] of words[0] === 0 ? [] : this.calls.entries()) {
      const error = failureOf(call, words, ((i + 1) * BINDING_ALIGNMENT) / 4);
      if (error) throw error;
    }
  }
}
