// WebGPU finishes each dispatch before the next, and each costs more than a small kernel does. So kernels that do not
// depend on each other share one, with some of its workgroups for each.
import { countOf, mappingOf, plus, type Size, type Storage } from "@kernlet/tensor-ops/steps";
import { type Capabilities, MOST_SHARED_BYTES, MOST_STORAGE_BUFFERS } from "../capabilities.ts";
import { STAGE_BYTES } from "../schedules/tiles.ts";
import { spillable } from "./parameters.ts";
import { accessesOf, bindingCount, canFail, isPortable, stepsOf, type Unit } from "./parts.ts";

/** How many dispatches back a unit may move. Its results then take their memory sooner. */
const FURTHEST = 8;
const MOST_UNITS = 6;
/** To make room for a unit, inputs up to this size become uniforms, which are slow to read at scattered places. */
const SMALL_BYTES = 1024;

interface Bundle {
  readonly units: Unit[];
  readonly reads: Set<Storage>;
  readonly writes: Set<Storage>;
}

/** The storages whose writers each have a part of their own, as those of a concatenation do. */
function partitioned(units: readonly Unit[]): Set<Storage> {
  const written = new Map<Storage, Size>();
  for (const { step } of units) {
    const mapping = mappingOf(step);
    for (const { storage } of step.kind === "kernel" ? step.outputs : []) written.set(storage, Infinity);
    const before = mapping && (written.get(mapping.destination.storage) ?? 0);
    if (mapping && before !== Infinity)
      written.set(mapping.destination.storage, plus(before as Size, countOf(mapping.shape)));
  }
  return new Set(
    [...written].flatMap(([own, count]) => (count === countOf((own.open ?? own.type).shape) ? [own] : [])),
  );
}

/** Whether some units are within the limits of one shader. */
function fitTogether(units: readonly Unit[], capabilities: Capabilities): boolean {
  const sharedBytes = units.reduce((sum, { kernel, stage }) => sum + kernel.sharedBytes + (stage ? STAGE_BYTES : 0), 0);
  const steps = units.flatMap(stepsOf);
  // Caches' rooms lie in one buffer with the statuses, which cannot be both read-only and writable.
  const takesMore = units.some(
    (unit) => unit.kernel.scratchBytes > 0 || accessesOf(unit).reads.some(({ room }) => room),
  );
  const staged = units.map(({ stage }) => stage?.storage);
  const small = spillable(units.flatMap((unit) => accessesOf(unit).reads)).filter(
    (own) => own.byteLength <= SMALL_BYTES,
  );
  const bindings = bindingCount(steps, capabilities, staged) - small.length;
  return (
    units.length <= MOST_UNITS && !takesMore && sharedBytes <= MOST_SHARED_BYTES && bindings <= MOST_STORAGE_BUFFERS
  );
}

/** Gathers units into dispatches, each unit in the earliest that has room and comes after all that it needs. */
export function bundle(units: readonly Unit[], capabilities: Capabilities): Unit[][] {
  const shared = partitioned(units);
  const bundles: Bundle[] = [];
  for (const unit of units) {
    const { reads, writes } = accessesOf(unit);
    const mustFollow = (other: Bundle): boolean =>
      reads.some((storage) => other.writes.has(storage)) ||
      writes.some((storage) => other.reads.has(storage) || (other.writes.has(storage) && !shared.has(storage))) ||
      (isPortable(unit.step) && other.units.some(({ step }) => canFail(step)));
    const recent = bundles.slice(-FURTHEST);
    let home = recent
      .slice(recent.findLastIndex(mustFollow) + 1)
      .find((other) => fitTogether([...other.units, unit], capabilities));
    if (!home) {
      home = { units: [], reads: new Set(), writes: new Set() };
      bundles.push(home);
    }
    home.units.push(unit);
    for (const storage of reads) home.reads.add(storage);
    for (const storage of writes) home.writes.add(storage);
  }
  return bundles.map((own) => own.units);
}
