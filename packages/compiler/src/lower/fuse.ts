import {
  identity,
  leastOf,
  type MapStep,
  mappingOf,
  readsOf,
  type Step,
  type Storage,
  writesOf,
} from "@kernlet/tensor-ops/steps";
import type { Settings } from "../settings.ts";
import { compose } from "./compose.ts";
import { formulaKey } from "./kernel-cache.ts";
import { prune } from "./prune.ts";

/** Bounds the size of a kernel, however long a chain of maps is. */
const MOST_FUSED_STEPS = 16;

interface Item {
  step: Step;
  readonly position: number;
  /** How many of the given steps it stands for: 0 once it has been fused into another. */
  size: number;
}

/** An epilogue over one column has one lane. From this many rows on, a vector pass of its own is quicker. */
const MOST_SCALAR_ROWS = 1024;

/** The operator of the map that computes more, as far as the length of its code tells. */
function costlier(...steps: [MapStep, MapStep]): string {
  const [a, b] = steps.map(({ operator, labels }) => operator ?? labels[0]);
  return a === b || formulaKey(steps[0].mapping).length >= formulaKey(steps[1].mapping).length ? a : b;
}

function fused(first: Step, second: MapStep, { target: { lanes } }: Settings): Step | undefined {
  if (first.onCpu !== second.onCpu) return undefined;
  const own = mappingOf(first);
  const isScalar = first.kind === "kernel" && own?.shape[1] === 1 && leastOf(own.shape[0]) > MOST_SCALAR_ROWS;
  if (isScalar && lanes > 1 && second.mapping.formula !== identity) return undefined;
  const mapping = own && compose(own, second.mapping, first.kind === "kernel");
  if (!mapping) return undefined;
  const labels = [...first.labels, ...second.labels];
  if (first.kind === "kernel") return { ...first, labels, epilogue: mapping };
  return { ...second, labels, operator: costlier(first as MapStep, second), mapping };
}

/**
 * Fuses each map with the steps whose results only it reads: with other maps into a chain, and with one kernel as
 * its epilogue. The fused step stands where the map stood, since all of its inputs exist by then.
 */
function fuse(steps: readonly Step[], results: readonly Storage[], settings: Settings): Step[] {
  const items: Item[] = steps.map((step, position) => ({ step, position, size: 1 }));
  const kept = new Set(results);
  const readers = new Map<Storage, Set<Item>>();
  /** Holds `undefined` for a storage that several steps write. */
  const writers = new Map<Storage, Item | undefined>();
  for (const item of items) {
    for (const storage of readsOf(item.step)) readers.set(storage, (readers.get(storage) ?? new Set()).add(item));
    for (const storage of writesOf(item.step)) writers.set(storage, writers.has(storage) ? undefined : item);
  }

  function absorbOne(item: Item, step: MapStep): boolean {
    const candidates = readsOf(step)
      .filter((storage) => !kept.has(storage) && readers.get(storage)?.size === 1)
      .flatMap((storage) => writers.get(storage) ?? [])
      .filter(({ size }) => size + item.size <= MOST_FUSED_STEPS)
      // Maps go first, as they may share a kernel's result; of kernels, the latest moves least.
      .sort((a, b) => Number(b.step.kind === "map") - Number(a.step.kind === "map") || b.position - a.position);
    for (const writer of candidates) {
      const both = fused(writer.step, step, settings);
      if (!both || settings.accelerator?.takes(both) === false) continue;
      for (const storage of readsOf(writer.step)) readers.get(storage)?.add(item).delete(writer);
      item.step = both;
      item.size += writer.size;
      writer.size = 0;
      return true;
    }
    return false;
  }

  for (const item of items) while (item.step.kind === "map" && absorbOne(item, item.step));
  return items.filter(({ size }) => size > 0).map(({ step }) => step);
}

/** The steps that some results need, each on its processor, and fused. */
export function tighten(traced: readonly Step[], results: readonly Storage[], settings: Settings): Step[] {
  const needed = prune(traced, results);
  const placed = settings.accelerator?.place(needed, results) ?? needed;
  return settings.optimize ? fuse(placed, results, settings) : placed;
}
