import type { DeviceBuffer } from "@kernlet/runtime";
import { roundUp } from "../round-up.ts";
import type { Spot } from "./commands.ts";
import { COPY_DST, MAP_READ } from "./flags.ts";
import type { Lot, Pool } from "./pool.ts";

/** Brings some buffers' content to where JavaScript can read it, all in one wait. */
export class Readback {
  private readonly pool: Pool;
  /** Each staging buffer, and how much of it is filled. */
  private stagings: { readonly lot: Lot; readonly bytes: number; view?: Uint8Array }[] = [];
  private readonly places = new Map<DeviceBuffer, [staging: number, offset: number, bytes: number]>();

  constructor(pool: Pool) {
    this.pool = pool;
  }

  /** Finds room for so many bytes of each buffer, and has `copy` record what fills it. What was read before is gone. */
  stage(
    wanted: ReadonlyMap<DeviceBuffer, number>,
    copy: (buffer: DeviceBuffer, to: Spot, bytes: number) => void,
  ): void {
    this.release();
    const totals: number[] = [];
    for (const [buffer, bytes] of wanted) {
      if (!(totals[totals.length - 1] + bytes <= this.pool.largest)) totals.push(0);
      const staging = totals.length - 1;
      this.places.set(buffer, [staging, totals[staging], bytes]);
      totals[staging] += roundUp(bytes, 4);
    }
    for (const bytes of totals) {
      this.stagings.push({ lot: this.pool.take(bytes, { usage: MAP_READ | COPY_DST, isBrief: true }), bytes });
    }
    for (const [buffer, [staging, offset, bytes]] of this.places)
      copy(buffer, { gpu: this.stagings[staging].lot.gpu, offset }, bytes);
  }

  /** To be called once the copies have been submitted. */
  map(): Promise<void>[] {
    return this.stagings.map(async (staging) => {
      const { lot, bytes } = staging;
      await lot.gpu.mapAsync(MAP_READ, 0, bytes);
      staging.view = new Uint8Array(lot.gpu.getMappedRange(0, bytes));
    });
  }

  bytesOf(buffer: DeviceBuffer): Uint8Array {
    const [staging, offset, bytes] = this.places.get(buffer) as [number, number, number];
    return (this.stagings[staging].view as Uint8Array).subarray(offset, offset + bytes);
  }

  release(): void {
    for (const { lot, view } of this.stagings.splice(0)) {
      if (view) lot.gpu.unmap();
      this.pool.giveBack(lot);
    }
    this.places.clear();
  }
}
