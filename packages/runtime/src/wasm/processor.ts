import { FuncRegistry } from "@kernlet/func-registry";
import type { KernelRun } from "../program.ts";
import type { Heap } from "./heap.ts";
import type { SharedCall, ThreadPool } from "./threads/pool.ts";
import type { KernelFunction } from "./threads/protocol.ts";
import { heatWhilePacking, runInShortCalls } from "./warm-up.ts";

/** The kernels of one run, on a processor. */
export interface LoadedKernels {
  indexOf(kernel: string): number;
  /** Gives the function to tell how many bytes of the weights have been packed. */
  whilePacking?(calls: readonly SharedCall[]): (bytes: number) => void;
  /** Starts a run. */
  begin(): void;
  /** @param scratch The address of `scratchBytes` for each thread. */
  call(call: SharedCall, scratch: number, scratchBytes: number): void;
  /** Present if calls may be put off: carries out those so far. */
  flush?(): void;
  release(): void;
}

/** What carries out kernels whose data lies in a heap. */
export interface Processor {
  readonly threads: number;
  /** Whether WebAssembly threads will share the heap. */
  readonly sharesHeap?: boolean;
  load(code: KernelRun["code"], heap: Heap): LoadedKernels;
  stop(): void;
}

function loadModule(code: KernelRun["code"], heap: Heap, pool?: ThreadPool): LoadedKernels {
  const module = code instanceof Uint8Array ? new WebAssembly.Module(code) : (code as WebAssembly.Module);
  const exports = heap.link(module) as Record<string, KernelFunction>;
  const [kernels, functions] = [FuncRegistry.from(Object.entries(exports)), Object.values(exports)];
  const id = pool?.add(module, heap.memory, functions) ?? 0;
  let helpers: ThreadPool | undefined;
  let runs = 0;
  return {
    indexOf: (kernel) => kernels.lookup(kernel),
    whilePacking: (calls) => heatWhilePacking(functions, calls),
    begin() {
      helpers = pool?.isReady(id) ? pool : undefined;
      runs++;
    },
    call(call, scratch, scratchBytes) {
      if (helpers?.run(id, call, scratch, scratchBytes)) return;
      if (runs > 1) functions[call.index](call.table, scratch, 0, call.tasks);
      else runInShortCalls(functions[call.index], call, scratch);
    },
    release: () => pool?.remove(id),
  };
}

/** The host's WebAssembly engine, on the calling thread and those of a pool. */
export function wasmProcessor(pool?: ThreadPool): Processor {
  return {
    get threads(): number {
      return pool?.threads ?? 1;
    },
    sharesHeap: pool !== undefined,
    load: (code, heap) => loadModule(code, heap, pool),
    stop: () => pool?.stop(),
  };
}
