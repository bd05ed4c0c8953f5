import { KernletError } from "@kernlet/tensor-types";
import type { KernelRun, Place } from "../program.ts";
import { type SizeValues, sizeOf } from "../sizes.ts";
import { aligned } from "./heap.ts";

/** Kernels index with 32-bit signed integers. */
const LARGEST_BUFFER = 2 ** 31 - 1;

/** Where the buffers of one run of kernels lie just now. */
export class ArenaLayout {
  /** The address of the arena. */
  base = 0;
  bytes: number;
  private readonly layout: KernelRun["layout"];
  /** For each buffer, how far it lies from where the plan's offsets put it. */
  private readonly shifts: number[];
  private readonly ends: number[];
  /** For each input that is read where a device buffer has it, its address less the plan's offset. */
  private readonly outside: (number | undefined)[] = [];

  constructor({ arenaBytes, layout }: Pick<KernelRun, "arenaBytes" | "layout">) {
    this.bytes = arenaBytes;
    this.layout = layout;
    this.shifts = layout?.map(() => 0) ?? [];
    this.ends = [...this.shifts];
  }

  /** Stacks the buffers up at their real sizes, less those that lie outside. */
  resize(sizes: SizeValues): void {
    const { layout, shifts, ends } = this;
    if (!layout) return;
    this.bytes = 0;
    for (let buffer = 0; buffer < layout.length; buffer++) {
      const bytes = sizeOf(layout[buffer].bytes, sizes);
      if (bytes > LARGEST_BUFFER) {
        throw new KernletError("LimitExceeded", `${bytes} bytes are more than the 2 GiB that a tensor may take`);
      }
      let start = 0;
      for (const lower of layout[buffer].above) start = Math.max(start, ends[lower]);
      shifts[buffer] = start;
      ends[buffer] = start + (this.outside[buffer] === undefined ? aligned(bytes) : 0);
      this.bytes = Math.max(this.bytes, ends[buffer]);
    }
  }

  /** Lets an input lie at an address outside the arena, or inside again. Says whether that is a change. */
  redirect({ buffer, offset }: Place, address: number | undefined): boolean {
    const origin = address === undefined ? undefined : address - offset;
    if (buffer === undefined || this.outside[buffer] === origin) return false;
    this.outside[buffer] = origin;
    return true;
  }

  addressOf({ buffer, offset }: Place): number {
    if (buffer === undefined) return this.base + offset;
    return (this.outside[buffer] ?? this.base + (this.shifts[buffer] ?? 0)) + offset;
  }
}
