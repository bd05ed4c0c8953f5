// V8 runs new code in a slow tier until it is hot, optimises it on another thread, and never switches in mid-call.
// All that a model does about that is here. Results depend on none of it.
import type { SharedCall } from "./threads/pool.ts";
import type { KernelFunction } from "./threads/protocol.ts";

/** A kernel with less work in a run is not worth optimising before the first result. */
const HEAVY_MULTIPLY_ADDS = 500_000;
/** V8 finds a function hot after 13 MB of its baseline code, and a heavy kernel has more than a kilobyte. */
const IDLE_TASKS = 12_000;
/** About how much packing it takes for an engine to find its loops hot. */
const HEAD_START_BYTES = 100_000;
const FIRST_RUN_MULTIPLY_ADDS = 1_000_000;

/** Tasks below 0 do nothing, but make the engine optimise a kernel in the background. */
function heatKernels(functions: readonly KernelFunction[], calls: readonly SharedCall[]): void {
  const work = new Map<number, number>();
  for (const { index, multiplyAdds } of calls) work.set(index, (work.get(index) ?? 0) + multiplyAdds);
  for (const [index, multiplyAdds] of work) {
    if (multiplyAdds >= HEAVY_MULTIPLY_ADDS)
      functions[index](calls.find((call) => call.index === index)?.table ?? 0, 0, -IDLE_TASKS, 0);
  }
}

/**
 * Makes the function to tell of each constant that has been written. It has the heavy kernels optimised while weights
 * are still being packed: early, but not at once, or the loops that pack would wait behind them to be optimised.
 */
export function heatWhilePacking(
  functions: readonly KernelFunction[],
  calls: readonly SharedCall[],
): (writtenBytes: number) => void {
  let isDone = false;
  return (writtenBytes) => {
    if (isDone || writtenBytes < HEAD_START_BYTES) return;
    isDone = true;
    heatKernels(functions, calls);
  };
}

/** Runs a call's tasks a few at a time, so that optimised code takes over as soon as it is ready. */
export function runInShortCalls(
  run: KernelFunction,
  { table, tasks, multiplyAdds }: SharedCall,
  scratch: number,
): void {
  const step = Math.ceil((tasks * FIRST_RUN_MULTIPLY_ADDS) / multiplyAdds) || 1;
  for (let begin = 0; begin < tasks; begin += step) run(table, scratch, begin, Math.min(begin + step, tasks));
}
