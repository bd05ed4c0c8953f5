import type { Result } from "./trial.ts";

const OUTCOMES: Readonly<Record<Result["outcome"], string>> = {
  refusedByReader: "refused by the reader",
  refusedByCompiler: "refused by the compiler",
  refusedInRun: "refused in a run",
  loaded: "loaded, with inputs too large to try",
  ran: "ran",
  fault: "faults",
};

/** What a campaign needs. */
export interface Campaign {
  readonly first: number;
  readonly count: number;
  run(seed: number): Promise<Result>;
  nameOf(seed: number): string;
  print(line: string): void;
}

/** Tries consecutive seeds, prints each fault as it is found and then the counts, and returns the number of faults. */
export async function runCampaign({ first, count, run, nameOf, print }: Campaign): Promise<number> {
  const counts = new Map<string, number>();
  const kinds = new Set<string>();
  for (let seed = first; seed < first + count; seed++) {
    const { outcome, problem } = await run(seed);
    counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
    if (problem === undefined) continue;
    const [kind] = problem.split("\n");
    print(`seed ${seed} (${nameOf(seed)}): ${kinds.has(kind) ? kind : problem}`);
    kinds.add(kind);
  }
  const tally = Object.entries(OUTCOMES).map(([outcome, words]) => `${counts.get(outcome) ?? 0} ${words}`);
  print(`${count} files: ${tally.join("; ")}`);
  return counts.get("fault") ?? 0;
}
