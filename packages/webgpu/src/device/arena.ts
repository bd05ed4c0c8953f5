// A dispatch cannot both read and write one buffer, and a binding's offset is fixed in its bind group. So each tensor
// has a whole buffer, a slot, which it shares with those that are in use at other times. A slot grows with open sizes.
import type { OpenBuffer } from "@kernlet/runtime";
import type { Lot, Pool } from "./pool.ts";

/** Up to this size, a slot that has to grow doubles. */
const MOST_DOUBLED_BYTES = 2 ** 22;

interface Slot {
  bytes: number;
  freeFrom: number;
  readonly members: number[];
}

/** Groups some buffers so that none in a group are in use together. The largest groups come first. */
export function shareSlots(
  buffers: readonly number[],
  layout: readonly OpenBuffer[],
  bytes: readonly number[],
): number[][] {
  const useOf = (buffer: number): NonNullable<OpenBuffer["use"]> =>
    layout[buffer].use as NonNullable<OpenBuffer["use"]>;
  const slots: Slot[] = [];
  for (const buffer of buffers.toSorted((a, b) => useOf(a).first - useOf(b).first)) {
    const [{ first, last }, wanted] = [useOf(buffer), bytes[buffer]];
    // The smallest that is large enough, or else the largest.
    const misfit = (slot: Slot): number => (slot.bytes >= wanted ? slot.bytes : 2 ** 40 - slot.bytes);
    let best: Slot | undefined;
    for (const slot of slots) if (slot.freeFrom <= first && (!best || misfit(slot) < misfit(best))) best = slot;
    if (!best) {
      best = { bytes: 0, freeFrom: 0, members: [] };
      slots.push(best);
    }
    best.bytes = Math.max(best.bytes, wanted);
    best.freeFrom = last + 1;
    best.members.push(buffer);
  }
  return slots.sort((a, b) => b.bytes - a.bytes).map(({ members }) => members);
}

/** Slots that all of a model's runs of kernels share, since only one is under way at a time. */
export class Arena {
  private readonly pool: Pool;
  private readonly slots: (Lot | undefined)[] = [];

  constructor(pool: Pool) {
    this.pool = pool;
  }

  /** A slot of at least so many bytes. One that has to grow loses its content. */
  fit(index: number, bytes: number, mayGrowAgain: boolean): Lot {
    const old = this.slots[index];
    if (old && old.size >= bytes) return old;
    this.slots[index] = undefined;
    if (old) this.pool.destroy(old);
    const doubles =
      mayGrowAgain && bytes <= Math.min(MOST_DOUBLED_BYTES, this.pool.limit / 1024, this.pool.largest / 2);
    const lot = this.pool.take(doubles ? 2 ** Math.ceil(Math.log2(bytes)) : bytes, { isExact: !mayGrowAgain });
    this.slots[index] = lot;
    return lot;
  }

  drop(): void {
    for (const lot of this.slots.splice(0)) if (lot) this.pool.destroy(lot);
  }
}
