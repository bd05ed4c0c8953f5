// Callers seldom dispose of a cache, and it must keep its values as long as they can reach it. So one that is no longer
// fed is either collected, which a finalizer tells, or copied out to an array once such caches fill a budget.
import type { ResidentTensor } from "kernlet";
import { nextTask } from "../tasks.ts";
import { byteSize } from "../tensor/arrays.ts";
import type { Tensor } from "../tensor/public.ts";
import { HostTensor } from "../tensor/tensor.ts";
import { Kept, type Lineage } from "./kept.ts";

const MOST_BUDGET_BYTES = 2 ** 26;
/** The budget's largest part of `memoryLimit`. */
const BUDGET_SHARE = 1 / 16;
/** What the objects behind a kept output take. */
const OVERHEAD_BYTES = 2048;
/** A cache that is appended to has room to spare, and has left smaller places behind. */
const ROOM = 4;
/** How much is copied out between two chances for finalizers to run. */
const SLICE_BYTES = 2 ** 22;

/** Holds a session's kept outputs, and bounds the memory of those that are no longer fed. */
export class Keeper {
  private readonly budget: number;
  /** Those in the model's memory, oldest first. */
  private readonly all = new Set<Kept>();
  /** Those that the last run took or gave. */
  private current = new Set<Kept>();
  private readonly collected = new FinalizationRegistry<Kept>((kept) => kept.dispose());
  /** The sizes of all lineages. */
  private bytes = 0;
  private mostBytes = 0;
  /** How much the model's memory has grown in runs that made a cache longer. */
  private growth = 0;
  /** Whether this model's caches grow in place. That is assumed until its memory shows otherwise. */
  private appends = true;

  constructor(memoryLimit = Infinity) {
    this.budget = Math.min(MOST_BUDGET_BYTES, memoryLimit * BUDGET_SHARE);
  }

  holds(deferred: unknown): deferred is Kept {
    return this.all.has(deferred as Kept);
  }

  /** Makes tensors of a run's resident outputs, given those that it took and how much it grew the model's memory. */
  adopt(outputs: ReadonlyMap<string, ResidentTensor>, fed: readonly Kept[], growth: number): Map<string, Tensor> {
    const pasts = new Map(fed.map((past) => [past.name, past]));
    const tensors = new Map<string, Tensor>();
    let extended = 0;
    this.current = new Set(fed);
    for (const [name, resident] of outputs) {
      const bytes = byteSize(resident);
      const kept = new Kept(name, resident, bytes, this.join(bytes, pasts.get(name)), this.forget);
      const tensor = new HostTensor({
        location: "cpu",
        type: resident.dtype,
        dims: [...resident.shape],
        deferred: kept,
      });
      this.collected.register(tensor, kept, kept);
      this.all.add(kept);
      this.current.add(kept);
      tensors.set(name, tensor);
      if (kept.lineage.members > 1) extended += bytes;
    }
    // Any more has gone to the run's own tensors.
    this.growth += Math.min(growth, extended);
    this.mostBytes = Math.max(this.mostBytes, this.bytes);
    return tensors;
  }

  /** Copies out those that the last run had no part in, if they have passed the budget. */
  async trim(): Promise<void> {
    const isDisproved = this.appends && this.growth > this.budget + ROOM * this.mostBytes;
    if (isDisproved) this.appends = false;
    else if (this.idleBytes() <= this.budget) return;
    await this.copyOut((kept) => !this.current.has(kept));
  }

  /** Copying provokes a collection, after which finalizers spare the copying of whatever the caller has dropped. */
  async copyOut(isChosen: (kept: Kept) => boolean = () => true): Promise<void> {
    let copied = 0;
    for (const kept of this.all) {
      if (copied > SLICE_BYTES) {
        copied = 0;
        await nextTask();
      }
      if (!kept.resident || !isChosen(kept)) continue;
      copied += kept.bytes + OVERHEAD_BYTES;
      kept.copyOut();
    }
  }

  private idleBytes(): number {
    const inUse = new Set([...this.current].map(({ lineage }) => lineage));
    const idle = [...inUse].reduce((rest, { bytes, members }) => (members > 0 ? rest - bytes : rest), this.bytes);
    return idle + OVERHEAD_BYTES * (this.all.size - this.current.size);
  }

  /** Only the longest of a lineage can be appended to in place. */
  private join(bytes: number, past: Kept | undefined): Lineage {
    const isAppended = this.appends && past?.resident && past.bytes === past.lineage.bytes && bytes > past.bytes;
    const lineage = isAppended ? past.lineage : { bytes: 0, members: 0 };
    this.bytes += bytes - lineage.bytes;
    return Object.assign(lineage, { bytes, members: lineage.members + 1 });
  }

  private readonly forget = (kept: Kept): void => {
    this.all.delete(kept);
    this.current.delete(kept);
    this.collected.unregister(kept);
    if (--kept.lineage.members === 0) this.bytes -= kept.lineage.bytes;
  };
}
