import { type KernelStep, readsOf, type Step, type Storage } from "@kernlet/tensor-ops/steps";

/** A step that extends a cache. */
export type GrowingStep = KernelStep & Required<Pick<KernelStep, "growth">>;

/**
 * The steps whose cache can be appended to where it lies: it begins as an argument, ends as a result, and every step
 * that reads it allows for spare rows.
 */
export function findGrowing(
  steps: readonly Step[],
  parameters: readonly Storage[],
  results: readonly Storage[],
): Set<Step> {
  const [given, kept] = [new Set(parameters), new Set(results)];
  const candidates = steps.filter(
    (step): step is GrowingStep => step.kind === "kernel" && step.growth !== undefined && !step.onCpu,
  );
  if (candidates.length === 0) return new Set();
  const readDensely = new Set<Storage>();
  for (const step of steps) {
    const reads = readsOf(step);
    const countOf = (storage?: Storage): number => reads.filter((own) => own === storage).length;
    for (const storage of reads) {
      if (storage.room && (step.kind !== "kernel" || countOf(storage) > countOf(storage.room.storage)))
        readDensely.add(storage);
    }
  }
  return new Set(
    candidates.filter(({ growth, outputs: [, { storage }] }) => {
      const isGiven = given.has(growth.past.storage) || growth.past.storage.byteLength === 0;
      return isGiven && kept.has(storage) && !readDensely.has(storage);
    }),
  );
}
