import { setTimeout } from "node:timers/promises";
import type { Runtime } from "../runtimes/session.ts";
import { type Slicer, slicerOf } from "../speed/timing.ts";

/** Several of the scheduler's ticks, by which it counts the time of a running thread. */
const WINDOW_MS = 20;
const MOST_IDLE_CPU_MS = 2;
/** A process that never rests must not hang the benchmark. */
const MOST_WINDOWS = 50;

function ownCpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/**
 * Ends each slice by waiting until its process is idle. A native runtime's threads spin after a run, and would take
 * cores from the rival's next slice.
 * @param cpuMs The CPU time that all of that process's threads have used.
 */
export function thenIdle(
  slice: Slicer,
  cpuMs: () => number | Promise<number> = ownCpuMs,
  sleep: (ms: number) => Promise<void> = setTimeout,
): Slicer {
  return async (durationMs) => {
    const fastest = await slice(durationMs);
    for (let window = 0; window < MOST_WINDOWS; window++) {
      const before = await cpuMs();
      await sleep(WINDOW_MS);
      if ((await cpuMs()) - before < MOST_IDLE_CPU_MS) break;
    }
    return fastest;
  };
}

/** A runtime in this process, with its slices timed through {@link thenIdle}. */
export function withPauses(runtime: Runtime): Runtime {
  return async (model, threads) => {
    const session = await runtime(model, threads);
    return { ...session, slicer: (inputs) => thenIdle(slicerOf(() => session.run(inputs))) };
  };
}
