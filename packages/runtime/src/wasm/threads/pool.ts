import { KernletError } from "@kernlet/tensor-types";
import { type KernelFunction, type Message, runChunks, SLOTS, serve } from "./protocol.ts";

/** More chunks even out threads of unequal speed; fewer cost less to hand out. */
const MOST_CHUNKS = 8;
/** A call is shared out in chunks of at least this many cycles, as estimated from its size. */
const LEAST_CHUNK_CYCLES = 8000;
/** The main thread cannot see a worker die while it waits. It gives up after this, plus far more than the call should take. */
const PATIENCE_MILLISECONDS = 5000;

/** A started worker. */
export interface WorkerHandle {
  postMessage(message: Message): void;
  terminate(): unknown;
}

/**
 * Starts a worker in the host's way.
 * @param source The text of a function to call there with the worker's message port.
 * @param onReady To be called on the worker's first message.
 * @param onEnd To be called if the worker fails to start, or ends.
 */
export type SpawnWorker = (source: string, onReady: () => void, onEnd: () => void) => WorkerHandle;

/** One call of a kernel, whose tasks threads can share. */
export interface SharedCall {
  /** The position of the kernel among the module's exports. */
  readonly index: number;
  readonly table: number;
  readonly tasks: number;
  readonly multiplyAdds: number;
  readonly bytes: number;
}

/** Workers hold a model's memory, so they must end for it to be freed. Made on first use: not every host has one. */
let abandoned: FinalizationRegistry<ThreadPool> | undefined;

/** Workers that share a model's memory, and help the calling thread with its kernels. */
export class ThreadPool {
  private readonly control: Int32Array;
  private readonly modules = new Map<number, readonly KernelFunction[]>();
  private readonly workers: WorkerHandle[] = [];
  private hasLostWorker = false;
  /** Resolves when the workers are running. If the host refused one, the pool then has none. */
  readonly started: Promise<unknown>;

  /**
   * Starts `threads - 1` workers.
   * @throws `Unsupported` if the host cannot share memory.
   */
  constructor(threads: number, spawn: SpawnWorker) {
    if (typeof SharedArrayBuffer !== "function") {
      const remedy = "use one thread, or make the page cross-origin isolated";
      throw new KernletError("Unsupported", `threads need SharedArrayBuffer, which this host lacks: ${remedy}`);
    }
    this.control = new Int32Array(new SharedArrayBuffer(4 * (SLOTS.tickets + threads * SLOTS.line)));
    const source = `(port) => (${serve})(port, ${JSON.stringify(SLOTS)}, ${runChunks})`;
    const startOne = (resolve: () => void, reject: () => void): void => {
      const onEnd = (): void => {
        this.hasLostWorker = this.workers.length > 0;
        reject();
      };
      this.workers.push(spawn(source, resolve, onEnd));
    };
    const starts = Array.from({ length: threads - 1 }, () => new Promise<void>(startOne));
    // Chromium holds messages back until the page has seen the worker start, so only an answer shows that they flow.
    this.send({ id: 0 });
    this.started = Promise.all(starts).catch(() => this.stop());
  }

  /** The calling thread and the workers. */
  get threads(): number {
    return this.workers.length + 1;
  }

  /** Sends a module to the workers, and returns its id. `functions` are the calling thread's exports of it. */
  add(module: WebAssembly.Module, memory: WebAssembly.Memory, functions: readonly KernelFunction[]): number {
    const id = this.control[SLOTS.sent] + 1;
    this.modules.set(id, functions);
    this.send({ id, module, memory });
    return id;
  }

  remove(id: number): void {
    this.modules.delete(id);
    this.send({ id });
  }

  /** Whether every worker has the module yet. Until then, the calling thread works alone. */
  isReady(id: number): boolean {
    if (this.hasLostWorker) this.fail("ended");
    return (
      this.threads > 1 &&
      this.workers.every((_, i) => Atomics.load(this.control, SLOTS.handled + (i + 1) * SLOTS.line) >= id)
    );
  }

  /** Runs a call on all threads, unless it is too small to gain from that, and says whether it did. */
  run(id: number, call: SharedCall, scratch: number, scratchBytes: number): boolean {
    const { control, threads } = this;
    const { table, tasks } = call;
    const cycles = call.multiplyAdds / 6 + call.bytes / 8;
    const chunks = Math.floor(Math.min(MOST_CHUNKS, tasks / threads, cycles / threads / LEAST_CHUNK_CYCLES));
    if (chunks === 0) return false;
    control[SLOTS.module] = id;
    control[SLOTS.kernel] = call.index;
    control[SLOTS.table] = table;
    control[SLOTS.scratch] = scratch;
    control[SLOTS.scratchBytes] = scratchBytes;
    control[SLOTS.tasks] = tasks;
    control[SLOTS.chunks] = chunks;
    Atomics.store(control, SLOTS.pending, threads * chunks);
    for (let thread = threads - 1; thread >= 0; thread--)
      Atomics.store(control, SLOTS.tickets + thread * SLOTS.line, chunks);
    this.wake();
    runChunks(control, SLOTS, this.modules, 0, threads);
    this.waitForWorkers(cycles);
    if (control[SLOTS.failed]) this.fail("failed in a kernel");
    return true;
  }

  /** Ends the workers when `owner` has been collected. */
  stopAfter(owner: object): void {
    abandoned ??= new FinalizationRegistry((pool) => pool.stop());
    abandoned.register(owner, this, this);
  }

  /** Ends the workers. */
  stop(): void {
    abandoned?.unregister(this);
    this.hasLostWorker = false;
    // A message that never comes takes a worker out of its sleep and back to its event loop, where it can be ended.
    Atomics.add(this.control, SLOTS.sent, 1);
    this.wake();
    for (const worker of this.workers.splice(0)) worker.terminate();
  }

  /** Spins, since a page's main thread may not sleep, and the wait is for one chunk at most. */
  private waitForWorkers(cycles: number): void {
    let patience = PATIENCE_MILLISECONDS + cycles / 1e4;
    for (let spins = 1, last = 0; Atomics.load(this.control, SLOTS.pending) > 0; spins++) {
      if (spins % 65536 !== 0) continue;
      const now = performance.now();
      // A long gap means that this thread was suspended too.
      patience -= Math.min(now - last, 50);
      last = now;
      if (patience < 0) this.fail("stopped answering");
    }
  }

  private send(content: Pick<Message, "id" | "module" | "memory">): void {
    const { control, threads } = this;
    Atomics.add(control, SLOTS.sent, 1);
    for (const [i, worker] of this.workers.entries()) worker.postMessage({ ...content, control, threads, self: i + 1 });
    this.wake();
  }

  private wake(): void {
    if (Atomics.load(this.control, SLOTS.sleepers) === 0) return;
    Atomics.add(this.control, SLOTS.wake, 1);
    Atomics.notify(this.control, SLOTS.wake);
  }

  private fail(how: string): never {
    this.stop();
    throw new KernletError("WorkerFailed", `a worker thread ${how}; later runs use one thread`);
  }
}
