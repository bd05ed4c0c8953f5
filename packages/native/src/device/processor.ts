import { availableParallelism } from "node:os";
import type { KernelRun } from "@kernlet/runtime";
import type { Heap, LoadedKernels, Processor, SharedCall } from "@kernlet/runtime/devices";
import { type Addon, CALL_WORDS, type Handle, loading } from "../addon/addon.ts";
import type { Builder, Library } from "../build/builder.ts";
import { doNow, doSoon } from "../build/commands.ts";
import type { NativeCode } from "../code.ts";

/** Calls go to the addon in batches, since crossing over takes longer than a small kernel does. */
const MOST_QUEUED = 512;
/** More chunks even out threads of unequal speed; fewer cost less to hand out. */
const MOST_CHUNKS = 4;
/** A call is shared out in chunks of at least this many cycles, as estimated from its size. */
const LEAST_CHUNK_CYCLES = 4000;
/** A smaller heap gains nothing from pages of 2 MiB. */
const LEAST_HEAP_FOR_LARGE_PAGES = 2 ** 22;

/** Stops a run that may not block, before it has changed anything, until its code has been built. */
export class Unbuilt extends Error {}

/** One run's library, which is open once it has been built. */
interface Unit {
  readonly count: number;
  source?: Library;
  handle?: Handle;
}

/** Runs a model's kernels as native code, on the calling thread and its own. */
export class NativeProcessor implements Processor {
  threads: number;
  /** Whether a run that lacks code waits for the compiler, and does not throw {@link Unbuilt}. */
  mayBlock = true;
  private readonly addon: Addon;
  private readonly builder: Builder;
  private readonly lanes: number;
  private readonly pool: Handle;
  private readonly unbuilt = new Set<Unit>();
  private readonly units = new Set<Unit>();
  private readonly queue = new Uint32Array(MOST_QUEUED * CALL_WORDS);
  private queued = 0;

  constructor(addon: Addon, builder: Builder, lanes: number, threads: number) {
    this.addon = addon;
    this.builder = builder;
    this.lanes = lanes;
    this.pool = addon.startThreads(threads);
    this.threads = addon.countThreads(this.pool);
  }

  load(code: KernelRun["code"], heap: Heap): LoadedKernels {
    const { library, names } = code as NativeCode;
    const unit: Unit = { count: names.length, source: library };
    const path = this.builder.find(this.builder.keyOf(library));
    if (path) this.open(unit, path);
    else this.unbuilt.add(unit);
    this.units.add(unit);
    heap.onGrowth = (bytes) => this.advise(bytes);
    const flush = (): void => {
      const count = this.queued;
      this.queued = 0;
      if (count > 0) this.addon.run(unit.handle as Handle, this.pool, heap.bytes, this.queue, count);
    };
    return {
      indexOf: (kernel) => names.indexOf(kernel),
      begin: () => {
        this.queued = 0;
        if (!unit.handle) this.buildNow(unit);
      },
      call: (call, scratch, scratchBytes) => {
        this.enqueue(call, scratch, scratchBytes);
        if (this.queued === MOST_QUEUED) flush();
      },
      flush,
      release: () => this.release(unit),
    };
  }

  /** Builds all the code that is lacking, while the event loop goes on. */
  async buildAll(signal?: AbortSignal): Promise<void> {
    const cores = availableParallelism();
    const line = [...this.unbuilt];
    const workers = Math.min(cores, line.length);
    const work = async (): Promise<void> => {
      for (let unit = line.pop(); unit; unit = line.pop()) {
        const { source } = unit;
        if (source) this.open(unit, await doSoon(this.builder.build(source, Math.ceil(cores / workers)), signal));
      }
    };
    // No build may outlive a failure.
    for (const outcome of await Promise.allSettled(Array.from({ length: workers }, work))) {
      if (outcome.status === "rejected") throw outcome.reason;
    }
  }

  stop(): void {
    for (const unit of this.units) this.release(unit);
    this.addon.end(this.pool);
    this.threads = 1;
  }

  private buildNow(unit: Unit): void {
    if (!this.mayBlock) throw new Unbuilt();
    this.open(unit, doNow(this.builder.build(unit.source as Library, 1)));
  }

  /** While a build was under way, the unit may have been released, or built by a run that could block. */
  private open(unit: Unit, path: string): void {
    if (!unit.source) return;
    unit.handle = loading(path, () => this.addon.open(path, unit.count));
    unit.source = undefined;
    this.unbuilt.delete(unit);
  }

  private release(unit: Unit): void {
    if (unit.handle) this.addon.end(unit.handle);
    unit.source = undefined;
    this.unbuilt.delete(unit);
    this.units.delete(unit);
  }

  private advise(memory: Uint8Array): void {
    if (memory.length >= LEAST_HEAP_FOR_LARGE_PAGES) this.addon.preferLargePages(memory);
  }

  private enqueue(
    { index, table, tasks, multiplyAdds, bytes }: SharedCall,
    scratch: number,
    scratchBytes: number,
  ): void {
    const { queue, threads } = this;
    const cycles = multiplyAdds / (1.5 * this.lanes) + bytes / 32;
    let at = this.queued++ * CALL_WORDS;
    queue[at++] = index;
    queue[at++] = table;
    queue[at++] = tasks;
    queue[at++] = threads > 1 ? Math.min(MOST_CHUNKS, tasks / threads, cycles / threads / LEAST_CHUNK_CYCLES) : 0;
    queue[at++] = scratch;
    queue[at] = scratchBytes;
  }
}
