import type { KernelCall, Size } from "@kernlet/runtime";
import { type SizeValues, sizeOf } from "@kernlet/runtime/devices";
import { BINDING_ALIGNMENT } from "../capabilities.ts";
import { roundUp } from "../round-up.ts";
import type { Commands } from "./commands.ts";
import type { Lot, Pool } from "./pool.ts";

/** Where a list of words lies in a table. */
export interface Slice {
  readonly offset: number;
  readonly size: number;
}

/** Lists of words that kernels read as uniforms, in one buffer. Equal lists share their place. */
export class Table {
  private readonly slices = new Map<string, Slice>();
  private readonly lists: [offset: number, sizes: readonly Size[]][] = [];
  private bytes = 0;
  private filledFor: SizeValues | undefined;
  lot: Lot | undefined;

  add(list: NonNullable<KernelCall["sizes"]>): Slice {
    const key = JSON.stringify(list);
    const known = this.slices.get(key);
    if (known) return known;
    const slice = { offset: this.bytes, size: roundUp(4 * list.length, BINDING_ALIGNMENT) };
    this.slices.set(key, slice);
    this.lists.push([slice.offset, list]);
    this.bytes += slice.size;
    return slice;
  }

  /** Brings the buffer up to date with a run's sizes. */
  fill(values: SizeValues, pool: Pool, commands: Commands): void {
    if (this.bytes === 0 || values === this.filledFor) return;
    this.lot ??= pool.take(this.bytes, { isExact: true });
    const words = new Int32Array(this.bytes / 4);
    for (const [offset, list] of this.lists) {
      for (let i = 0; i < list.length; i++) words[offset / 4 + i] = sizeOf(list[i], values);
    }
    commands.upload(this.lot, new Uint8Array(words.buffer));
    this.filledFor = values;
  }
}
