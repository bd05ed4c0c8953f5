// Workers get `runChunks` and `serve` as source text, so that there is no file to host. They must therefore use
// nothing from outside themselves, and no syntax for which a bundler would call a helper of its own.

/** Kerngen's calling convention. */
export type KernelFunction = (table: number, scratch: number, begin: number, end: number) => void;

/**
 * Positions in the shared control block. Words that different threads write lie on different cache lines.
 *
 * To hand out a call, the main thread describes it, sets `pending` to the number of chunks, and then fills each
 * thread's `tickets`. Whoever takes a ticket may read the description, which stays until that chunk is done.
 */
export const SLOTS = {
  module: 0,
  kernel: 1,
  table: 2,
  scratch: 3,
  scratchBytes: 4,
  tasks: 5,
  /** How many chunks each thread starts with. */
  chunks: 6,
  /** How many messages each worker has been sent. */
  sent: 7,
  failed: 8,
  pending: 16,
  /** Workers sleep on this word. */
  wake: 32,
  sleepers: 33,
  /** These two are repeated for each thread, `line` words apart. */
  tickets: 48,
  handled: 49,
  line: 16,
} as const;

type Slots = typeof SLOTS;
type Modules = ReadonlyMap<number, readonly KernelFunction[]>;

/** Does the chunks of thread `self`, which keeps its part of a tensor in its own cache, and then helps the others. */
export function runChunks(control: Int32Array, slots: Slots, modules: Modules, self: number, threads: number): void {
  for (let turn = 0; turn < threads; turn++) {
    const owner = (self + turn) % threads;
    const tickets = slots.tickets + owner * slots.line;
    while (Atomics.load(control, tickets) > 0) {
      const ticket = Atomics.sub(control, tickets, 1);
      if (ticket <= 0) break;
      const chunk = (owner + 1) * control[slots.chunks] - ticket;
      const size = control[slots.tasks] / (threads * control[slots.chunks]);
      try {
        (modules.get(control[slots.module]) as KernelFunction[])[control[slots.kernel]](
          control[slots.table],
          control[slots.scratch] + self * control[slots.scratchBytes],
          Math.round(chunk * size),
          Math.round((chunk + 1) * size),
        );
      } catch (_) {
        Atomics.store(control, slots.failed, 1);
      }
      Atomics.sub(control, slots.pending, 1);
    }
  }
}

/** Gives a worker a module to instantiate, or without one, lets it forget the module of that id. Id 0 is a greeting. */
export interface Message {
  readonly control: Int32Array;
  readonly self: number;
  readonly threads: number;
  readonly id: number;
  readonly module?: WebAssembly.Module;
  readonly memory?: WebAssembly.Memory;
}

/** A worker's end of its channel. */
export interface Port {
  addEventListener(type: "message", listener: (event: { data: Message }) => void): void;
  postMessage(message: unknown): void;
}

/** The whole life of a worker. It returns to its event loop only to take a message. */
export function serve(port: Port, slots: Slots, run: typeof runChunks): void {
  const modules = new Map<number, KernelFunction[]>();
  port.addEventListener("message", (event) => {
    const { control, self, threads, id, module, memory } = event.data;
    if (module && memory) {
      modules.set(id, Object.values(new WebAssembly.Instance(module, { env: { memory } }).exports) as KernelFunction[]);
    } else modules.delete(id);
    if (id === 0) port.postMessage("ready");
    const handled = Atomics.add(control, slots.handled + self * slots.line, 1) + 1;
    // Waking up takes longer than most kernels, so a worker spins for a millisecond before it sleeps.
    for (let spins = 1, deadline = 0; Atomics.load(control, slots.sent) === handled; spins++) {
      if (Atomics.load(control, slots.tickets + self * slots.line) > 0) {
        run(control, slots, modules, self, threads);
        deadline = 0;
      } else if (spins % 256 === 0) {
        deadline = deadline || performance.now() + 1;
        if (performance.now() < deadline) continue;
        const wake = Atomics.load(control, slots.wake);
        Atomics.add(control, slots.sleepers, 1);
        if (Atomics.load(control, slots.sent) === handled) Atomics.wait(control, slots.wake, wake);
        Atomics.sub(control, slots.sleepers, 1);
        spins = deadline = 0;
      }
    }
  });
}
