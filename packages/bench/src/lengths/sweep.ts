import { median } from "../statistics.ts";

/** What it costs to meet each length for the first time. */
export interface Sweep {
  /** The median over the lengths of the first run's time over the second's. */
  readonly newMedian: number;
  /** The time of all first runs over that of all second runs, in which a rare compilation shows. */
  readonly newTotal: number;
  /** How many runs compiled any WebAssembly. */
  readonly compilations: number;
}

/**
 * Runs each length from 1 to `longest` twice.
 * @param prepare Makes the input for a length, which is not timed, and returns its run.
 */
export function sweep(longest: number, prepare: (length: number) => () => void): Sweep {
  const { Module } = WebAssembly;
  let [modules, compilations] = [0, 0];
  const time = (run: () => void): number => {
    const [before, start] = [modules, performance.now()];
    run();
    const elapsed = performance.now() - start;
    if (modules > before) compilations++;
    return elapsed;
  };
  // Counting at the engine's door needs no help from the library, and misses no part of it.
  WebAssembly.Module = new Proxy(Module, {
    construct(target, args): object {
      modules++;
      return Reflect.construct(target, args);
    },
  });
  try {
    const pairs = Array.from({ length: longest }, (_, i) => {
      const run = prepare(i + 1);
      return { first: time(run), second: time(run) };
    });
    const sum = (key: "first" | "second"): number => pairs.reduce((total, pair) => total + pair[key], 0);
    const newMedian = median(pairs.map(({ first, second }) => first / second));
    return { newMedian, newTotal: sum("first") / sum("second"), compilations };
  } finally {
    WebAssembly.Module = Module;
  }
}
