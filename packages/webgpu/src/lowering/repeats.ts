// Each layer of a decoder checks the same positions, and picks the same rows of the same tables. On a CPU that costs
// nothing, but on a GPU those dispatches would outnumber the ones that do the work.
import { kernelKey } from "@kernlet/compiler/core";
import { printWgsl } from "@kernlet/kerngen";
import {
  bindingsOf,
  constantValue,
  type KernelStep,
  type Mapping,
  readsOf,
  type Step,
  type Storage,
  writesOf,
} from "@kernlet/tensor-ops/steps";
import { bytesOf } from "@kernlet/tensor-types";
import { type CodedStep, isPortable, partOf, usersOf } from "./parts.ts";

/** Constants up to this size are told apart by their content. */
const SMALL_BYTES = 64;

type Substitutes = ReadonlyMap<Storage, Storage>;

function withSubstitutes(step: CodedStep, substitutes: Substitutes): CodedStep {
  if (!readsOf(step).some((storage) => substitutes.has(storage))) return step;
  const moved = <Own extends { readonly storage: Storage }>(own: Own): Own => ({
    ...own,
    storage: substitutes.get(own.storage) ?? own.storage,
  });
  const remapped = (mapping: Mapping): Mapping => ({ ...mapping, sources: mapping.sources.map(moved) });
  if (step.kind === "map") return { ...step, mapping: remapped(step.mapping) };
  const { inputs, epilogue, growth } = step;
  const inPlace = growth && { ...growth.inPlace, inputs: growth.inPlace.inputs.map(moved) };
  return {
    ...step,
    inputs: inputs.map(moved),
    epilogue: epilogue && remapped(epilogue),
    growth: growth && ({ past: moved(growth.past), inPlace } as KernelStep["growth"]),
  };
}

function nameOf(storage: Storage): string {
  const isSmall = storage.read && storage.byteLength <= SMALL_BYTES;
  return isSmall ? `[${bytesOf(constantValue({ ...storage.type, storage }))}]` : `${storage.id}`;
}

/** Text that is equal for two steps only if they do the same to their parameters. */
function workOf(step: CodedStep): string {
  const offsets = bindingsOf(step).map(({ byteOffset }) => byteOffset);
  const results = writesOf(step).map(({ open, type }) => `${type.dtype} ${open?.shape ?? type.shape}`);
  const printed = (): string => `${partOf(step).sizes} ${partOf(step).tasks} ${printWgsl(partOf(step).kernel)}`;
  return `${offsets} ${results} ${kernelKey(step) ?? printed()}`;
}

/** Drops each map and portable kernel that would give what an earlier one has. */
export function withoutRepeats(steps: readonly Step[], results: readonly Storage[]): Step[] {
  const writers = usersOf(steps, writesOf);
  const fixed = new Set([...results, ...steps.flatMap((step) => (step.kind === "host" ? readsOf(step) : []))]);
  const isSettled = (storage: Storage): boolean => (writers.get(storage)?.length ?? 0) <= 1 && !storage.room;
  const substitutes = new Map<Storage, Storage>();
  const earlier = new Map<string, { readonly step: CodedStep; work?: string }[]>();
  return steps.flatMap((given): Step | [] => {
    if (given.kind === "host") return given;
    const step = withSubstitutes(given, substitutes);
    const [reads, writes] = [readsOf(step), writesOf(step)];
    if (step.onCpu || !(step.kind === "map" || isPortable(step)) || ![...reads, ...writes].every(isSettled))
      return step;
    const key = `${step.kind === "map" ? "map" : step.name} ${reads.map(nameOf)}`;
    const others = earlier.get(key) ?? [];
    const work = others.length > 0 ? workOf(step) : undefined;
    for (const other of others) other.work ??= workOf(other.step);
    const same = others.find((other) => other.work === work);
    if (!same || writes.some((storage) => fixed.has(storage))) {
      earlier.set(key, [...others, { step, work }]);
      return step;
    }
    for (const [i, storage] of writesOf(same.step).entries()) substitutes.set(writes[i], storage);
    return [];
  });
}
