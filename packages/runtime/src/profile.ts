import type { Observer } from "./linked-kernels.ts";

/** The options of a profile. */
export interface ProfileOptions {
  /** How long to keep running the model. 500 by default, which lets the engine optimise its kernels. */
  readonly milliseconds?: number;
}

/** What one kernel or host function costs in a run. */
export interface ProfileEntry {
  /** The operators that were fused into it. */
  readonly label: string;
  /** The name of its kernel, or `"host"`. */
  readonly kernel: string;
  /** How often a run calls it: more than once only in a loop. */
  readonly calls: number;
  /** The time of those calls, in the run where it was least. */
  readonly milliseconds: number;
  /** Its part of the sum of all entries' times. */
  readonly share: number;
  /** The multiply-adds that its operators ask for. A kernel may get by with fewer. */
  readonly multiplyAdds: number;
  /** The bytes of its inputs and outputs. */
  readonly bytes: number;
}

type Step = Parameters<Observer>[0];

/** Repeats `run` and reports each step that it tells the observer of, in order. */
export function profile(
  run: (observer: Observer) => void,
  { milliseconds = 500 }: ProfileOptions = {},
): ProfileEntry[] {
  const best = new Map<Step, { calls: number; milliseconds: number }>();
  const end = performance.now() + milliseconds;
  do {
    const totals: typeof best = new Map();
    run((step, time) => {
      const { calls, milliseconds } = totals.get(step) ?? { calls: 0, milliseconds: 0 };
      totals.set(step, { calls: calls + 1, milliseconds: milliseconds + time });
    });
    for (const [step, total] of totals) {
      if (total.milliseconds <= (best.get(step)?.milliseconds ?? Infinity)) best.set(step, total);
    }
  } while (performance.now() < end);

  const sum = [...best.values()].reduce((total, { milliseconds }) => total + milliseconds, 0);
  return [...best].map(([{ label, kernel, multiplyAdds, bytes }, { calls, milliseconds }]) => ({
    label,
    kernel,
    calls,
    milliseconds,
    share: sum && milliseconds / sum,
    multiplyAdds: calls * multiplyAdds,
    bytes: calls * bytes,
  }));
}
