import type { Task } from "./task.ts";

/** A kernel call or a host function, as a profile shows it. */
export type Observed = Pick<ProfileEntry, "label" | "operator" | "kernel" | "device" | "multiplyAdds" | "bytes">;

/** Told how many milliseconds each step took. */
export type Observer = (step: Observed, milliseconds: number) => void;

/** The options of a profile. */
export interface ProfileOptions {
  /** How long to keep running the model. 500 by default, which lets the engine optimise its kernels. */
  readonly milliseconds?: number;
}

/** What one kernel or host function costs in a run. */
export interface ProfileEntry {
  /** The operators that were fused into it. */
  readonly label: string;
  /** The one of them that takes its time. */
  readonly operator: string;
  /** The name of its kernel, or `"host"`. */
  readonly kernel: string;
  /** `"webgpu"` for a kernel on a GPU. The others run on the CPU. */
  readonly device?: string;
  /** How often a run calls it: more than once only in a loop. */
  readonly calls: number;
  /** The time of those calls, in the run where it was least. Where the clock is too coarse for that, the mean. */
  readonly milliseconds: number;
  /** Its part of the sum of all entries' times. */
  readonly share: number;
  /** The multiply-adds that its operators ask for. A kernel may get by with fewer. */
  readonly multiplyAdds: number;
  /** The bytes of its inputs and outputs. */
  readonly bytes: number;
}

/** What one step has come to in a run. */
type Total = Record<"calls" | "time" | "multiplyAdds" | "bytes", number>;

/** Repeats `run` and reports each step that it tells the observer of, in order. */
export function* profile(
  run: (observer: Observer) => Task<unknown>,
  { milliseconds = 500 }: ProfileOptions = {},
): Task<ProfileEntry[]> {
  const tallies = new Map<Observed, Total & { least: number; sum: number }>();
  const end = performance.now() + milliseconds;
  let runs = 0;
  do {
    const totals = new Map<Observed, Total>();
    // A step's work is added up call by call, since its sizes may differ between the turns of a loop.
    yield* run((step, elapsed) => {
      const total = totals.get(step) ?? { calls: 0, time: 0, multiplyAdds: 0, bytes: 0 };
      totals.set(step, total);
      total.calls++;
      total.time += elapsed;
      total.multiplyAdds += step.multiplyAdds;
      total.bytes += step.bytes;
    });
    for (const [step, total] of totals) {
      const { least, sum } = tallies.get(step) ?? { least: Infinity, sum: 0 };
      tallies.set(step, { ...total, least: Math.min(least, total.time), sum: sum + total.time });
    }
    runs++;
  } while (performance.now() < end);

  // A page's clock may tick more slowly than a kernel runs. Least times are then too low, while means are still true.
  const isClockCoarse = [...tallies.values()].some(({ least }) => least === 0);
  const times = [...tallies.values()].map(({ least, sum }) => (isClockCoarse ? sum / runs : least));
  const total = times.reduce((a, b) => a + b, 0);
  return [...tallies].map(([{ label, operator, kernel, device }, { calls, multiplyAdds, bytes }], i) => ({
    label,
    operator,
    kernel,
    ...(device && { device }),
    calls,
    milliseconds: times[i],
    share: total && times[i] / total,
    multiplyAdds,
    bytes,
  }));
}
