import type { Tensor as KernletTensor, ResidentTensor } from "kernlet";
import { dataFromKernlet } from "../tensor/conversion.ts";
import type { Tensor } from "../tensor/public.ts";
import type { Deferred } from "../tensor/tensor.ts";

/** A cache and the shorter ones that it grew from, which share their memory. */
export interface Lineage {
  /** The size of the longest. */
  bytes: number;
  /** How many are still in the model's memory. */
  members: number;
}

/** The data of an output that was left in its model's memory. It does not refer to its tensor, so that can be collected. */
export class Kept implements Deferred {
  /** The output's name. */
  readonly name: string;
  readonly bytes: number;
  readonly lineage: Lineage;
  /** Until it is copied out or disposed of. */
  resident: ResidentTensor | undefined;
  private copy: KernletTensor | undefined;
  private readonly onLeave: (kept: Kept) => void;

  constructor(name: string, resident: ResidentTensor, bytes: number, lineage: Lineage, onLeave: (kept: Kept) => void) {
    this.name = name;
    this.resident = resident;
    this.bytes = bytes;
    this.lineage = lineage;
    this.onLeave = onLeave;
  }

  /** Moves the data out of the model's memory, into an array that is collected with the tensor. */
  copyOut(): void {
    this.copy ??= this.resident?.readSync();
    this.dispose();
  }

  take(): Tensor.DataType {
    this.copyOut();
    return dataFromKernlet(this.copy as KernletTensor);
  }

  dispose(): void {
    if (!this.resident) return;
    this.resident.dispose();
    this.resident = undefined;
    this.onLeave(this);
  }
}
