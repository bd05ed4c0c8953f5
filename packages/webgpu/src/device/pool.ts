import type { DeviceBuffer } from "@kernlet/runtime";
import { NoRoom } from "@kernlet/runtime/devices";
import { KernletError } from "@kernlet/tensor-types";
import { BINDING_ALIGNMENT } from "../capabilities.ts";
import { roundUp } from "../round-up.ts";
import type { Commands, Spot } from "./commands.ts";
import type { Faults } from "./faults.ts";
import { COPY_DST, COPY_SRC, STORAGE, UNIFORM } from "./flags.ts";

/** Some bytes of a GPU's memory. */
export interface Region extends Spot, DeviceBuffer {}

/** A whole buffer of the pool. */
export interface Lot extends Region {
  readonly id: number;
  readonly usage: number;
}

const FOR_KERNELS = STORAGE | UNIFORM | COPY_SRC | COPY_DST;
/** Up to this much is kept for later runs, or as much as is in use. */
const IDLE_BYTES = 2 ** 26;
/** A spare buffer serves for less, as long as it wastes no more than this, or than thrice what is wanted. */
const HARMLESS_WASTE = 2 ** 20;

/** How a buffer is to be used. */
export interface Want {
  readonly usage?: number;
  /** Whether it is given back within a run, so that a far larger one will do. */
  readonly isBrief?: boolean;
  /** Whether no other size will be wanted in its place. */
  readonly isExact?: boolean;
}

/** Sizes rise in quarters of a power of two, so that a length which grows by ones seldom needs a new buffer. */
function roomy(bytes: number): number {
  return roundUp(bytes, 2 ** Math.floor(Math.log2(bytes)) / 4);
}

/** All of a model's buffers. Those that are given back are used again, and with them the bind groups that name them. */
export class Pool {
  private readonly device: GPUDevice;
  private readonly faults: Faults;
  private readonly commands: Commands;
  readonly limit: number;
  /** The most bytes of one buffer. */
  readonly largest: number;
  bytes = 0;
  private readonly all = new Set<Lot>();
  /** In the order in which they were given back. */
  private readonly idle = new Set<Lot>();
  /** Those for which the GPU turned out to have no memory. */
  private readonly broken = new Set<Lot>();
  private lastId = 0;

  constructor(device: GPUDevice, faults: Faults, commands: Commands, limit: number, largest: number) {
    this.device = device;
    this.faults = faults;
    this.commands = commands;
    this.limit = limit;
    this.largest = largest;
  }

  take(bytes: number, { usage = FOR_KERNELS, isBrief, isExact }: Want = {}): Lot {
    if (bytes > this.largest) {
      throw new KernletError(
        "LimitExceeded",
        `${bytes} bytes are more than the ${this.largest} that this GPU lets a tensor take`,
      );
    }
    const most = isExact
      ? -1
      : bytes + Math.max(3 * bytes, Math.min(isBrief ? Infinity : HARMLESS_WASTE, this.limit / 8));
    let best: Lot | undefined;
    // A run that wants what an earlier one did gets the same buffers in the same order.
    for (const lot of this.idle) {
      if (lot.usage !== usage || lot.size < bytes || lot.size > most) continue;
      if (!best || lot.size < best.size || (lot.size === best.size && lot.id < best.id)) best = lot;
    }
    if (best && this.idle.delete(best)) return best;
    const exact = roundUp(Math.max(bytes, 1), BINDING_ALIGNMENT);
    const ample = Math.min(roomy(exact), this.largest);
    return this.create(isExact || this.bytes + ample > this.limit ? exact : ample, usage);
  }

  giveBack(lot: Lot): void {
    if (this.broken.has(lot)) this.destroy(lot);
    else if (this.all.has(lot)) this.idle.add(lot);
  }

  destroy(lot: Lot): void {
    if (!this.all.delete(lot)) return;
    // Commands that name a destroyed buffer are refused, unless they have been submitted.
    this.commands.submit();
    lot.gpu.destroy();
    this.bytes -= lot.size;
    this.idle.delete(lot);
    this.broken.delete(lot);
  }

  /** Destroys the buffers that have been idle longest, until no more than `most` bytes are. */
  trim(most?: number): void {
    let idle = 0;
    for (const { size } of this.idle) idle += size;
    const allowed = most ?? Math.max(IDLE_BYTES, this.bytes - idle);
    for (const lot of this.idle) {
      if (idle <= allowed) return;
      idle -= lot.size;
      this.destroy(lot);
    }
  }

  /** @throws `OutOfMemory` while a buffer that has no memory is in use. */
  checkWhole(): void {
    for (const { size } of this.broken) {
      throw new NoRoom("OutOfMemory", `the GPU has no room for ${size} more bytes: dispose of other models`);
    }
  }

  dispose(): void {
    for (const lot of this.all) this.destroy(lot);
  }

  private create(size: number, usage: number): Lot {
    if (this.bytes + size > this.limit) this.trim(0);
    if (this.bytes + size > this.limit) {
      throw new NoRoom(
        "MemoryLimit",
        `the model needs ${this.bytes + size} bytes of memory, and memoryLimit is ${this.limit}`,
      );
    }
    const onFailure = (): void => {
      if (this.idle.has(lot)) this.destroy(lot);
      else if (this.all.has(lot)) this.broken.add(lot);
    };
    const gpu = this.faults.watch("out-of-memory", () => this.device.createBuffer({ size, usage }), onFailure);
    const lot = { gpu, offset: 0, size, usage, id: ++this.lastId };
    this.all.add(lot);
    this.bytes += size;
    return lot;
  }
}
