// A depthwise convolution, a pooling or a map whose result only a product reads is done by that product's workgroups,
// each for its own rows. That saves a dispatch, and the result's trip through the GPU's memory.
import { isWhole } from "@kernlet/compiler/core";
import {
  type HostStep,
  type KernelStep,
  mappingOf,
  readsOf,
  type Step,
  type Storage,
  writesOf,
} from "@kernlet/tensor-ops/steps";
import { type Capabilities, MOST_STORAGE_BUFFERS } from "../capabilities.ts";
import { lanesOfMap } from "../schedules/map.ts";
import { traitsOf, withTraits } from "../schedules/traits.ts";
import { QUAD } from "../schedules/vectors.ts";
import { bindingCount, type CodedStep, partBuilder, type Unit, usersOf } from "./parts.ts";

/** Whether each task of a step gives one whole vector of its result, in order. */
function givesVectors(step: Step): step is CodedStep {
  const mapping = mappingOf(step);
  if (!mapping || !isWhole(mapping.destination, mapping.shape)) return false;
  return (step.kind === "kernel" ? traitsOf(step)?.lanes : lanesOfMap(mapping)) === QUAD;
}

/** Gives each step its kernel, and those that can be staged to their readers. Host steps stay as they are. */
export function stage(
  steps: readonly Step[],
  outlasts: (storage: Storage) => boolean,
  capabilities: Capabilities,
): (Unit | HostStep)[] {
  const [readers, writers] = [usersOf(steps, readsOf), usersOf(steps, writesOf)];
  const partOf = partBuilder();
  const units = new Map<Step, Unit | undefined>();
  const tryStaging = (step: KernelStep): void => {
    const staging = traitsOf(step)?.staging;
    const storage = step.inputs[0]?.storage;
    const [producer, other] = writers.get(storage) ?? [];
    if (!staging || !producer || other || outlasts(storage) || readers.get(storage)?.length !== 1) return;
    if (!givesVectors(producer) || bindingCount([producer, step], capabilities, [storage]) > MOST_STORAGE_BUFFERS)
      return;
    const { reach, ...kernel } = staging;
    const own = { producer: partOf(producer), storage, lanes: QUAD, reach };
    units.set(step, { ...partOf(withTraits({ ...step, ...kernel })), stage: own });
    units.set(producer, undefined);
  };
  for (const step of steps) if (step.kind === "kernel") tryStaging(step);
  return steps.flatMap<Unit | HostStep>((step) =>
    step.kind === "host" ? step : units.has(step) ? (units.get(step) ?? []) : partOf(step),
  );
}
