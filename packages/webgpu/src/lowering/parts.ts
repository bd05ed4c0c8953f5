import { kernelKey } from "@kernlet/compiler/core";
import type { Kernel } from "@kernlet/kerngen";
import { legalizeKernel } from "@kernlet/kerngen/gpu";
import { quotientUp } from "@kernlet/tensor-ops/scheduling";
import {
  bindingsOf,
  emit,
  type KernelStep,
  type MapStep,
  readsOf,
  type Size,
  type Step,
  type Storage,
  writesOf,
} from "@kernlet/tensor-ops/steps";
import { type Capabilities, GROUP_SIZE, TARGET } from "../capabilities.ts";
import { writeMap } from "../schedules/map.ts";
import { traitsOf } from "../schedules/traits.ts";

const MOST_PRIVATE_BYTES = 2048;

export type CodedStep = MapStep | KernelStep;

/** A step's kernel, in types that WGSL has. */
export interface Part {
  readonly step: CodedStep;
  readonly kernel: Kernel;
  readonly bindings: ReturnType<typeof bindingsOf>;
  readonly tasks: Size;
  readonly sizes: readonly Size[];
}

/** A part, perhaps with the one that makes its first input in the workgroup's memory just before. */
export interface Unit extends Part {
  readonly stage?: {
    readonly producer: Part;
    readonly storage: Storage;
    /** The elements that a task of the producer gives, and that a workgroup reads. */
    readonly lanes: number;
    readonly reach: number;
  };
}

const built = new WeakMap<CodedStep, Part>();

/** @throws `Unsupported` if the step needs what WGSL lacks. */
export function partOf(step: CodedStep): Part {
  const known = built.get(step);
  if (known) return known;
  const { kernel, tasks, sizes } = emit(step, TARGET, writeMap);
  const part = { step, kernel: legalizeKernel(kernel), bindings: bindingsOf(step), tasks, sizes };
  built.set(step, part);
  return part;
}

/** Like {@link partOf}, for the steps of one program. A layer that repeats is built once. */
export function partBuilder(): (step: CodedStep) => Part {
  const known = new Map<string | undefined, Part>();
  return (step) => {
    const key = kernelKey(step);
    const first = known.get(key) ?? partOf(step);
    if (key !== undefined) known.set(key, first);
    return { ...first, step, bindings: bindingsOf(step) };
  };
}

/** The steps that have each storage in some list of theirs. */
export function usersOf(steps: readonly Step[], list: (step: Step) => Storage[]): Map<Storage, Step[]> {
  const users = new Map<Storage, Step[]>();
  for (const step of steps) {
    for (const storage of list(step)) users.get(storage)?.push(step) ?? users.set(storage, [step]);
  }
  return users;
}

/** Whether a step's kernel is one that every device runs. Only those take addresses and bounds from data. */
export function isPortable(step: CodedStep): boolean {
  return step.kind === "kernel" && !traitsOf(step);
}

/** Whether a step's kernel can end the run with an error. */
export function canFail(step: CodedStep): boolean {
  return step.kind === "kernel" && step.failure !== undefined;
}

/** A thread's own memory is at most 8 KiB, and slow long before that. More scratch lies in a buffer. */
export function hasLargeScratch({ kernel }: Part): boolean {
  return kernel.scratchBytes > MOST_PRIVATE_BYTES;
}

export function groupsIn({ kernel, tasks }: Part): Size {
  return kernel.workgroupSize ? tasks : quotientUp(tasks, GROUP_SIZE);
}

export function stepsOf({ step, stage }: Unit): CodedStep[] {
  return stage ? [stage.producer.step, step] : [step];
}

/** What a unit reads and writes, outside the workgroup's memory. */
export function accessesOf(unit: Unit): { readonly reads: Storage[]; readonly writes: Storage[] } {
  const [reads, writes] = [readsOf, writesOf].map((list) =>
    stepsOf(unit)
      .flatMap(list)
      .filter((storage) => storage !== unit.stage?.storage),
  );
  return { reads, writes };
}

/** How many bindings a storage takes. Only a constant can have several. */
export function piecesOf({ write, byteLength }: Storage, { bindingBytes }: Capabilities): number {
  return write ? Math.max(1, Math.ceil(byteLength / bindingBytes)) : 1;
}

/** The storage buffers that some steps take in one dispatch. One that can fail has another, to halt the run. */
export function bindingCount(
  steps: readonly CodedStep[],
  capabilities: Capabilities,
  staged: readonly unknown[] = [],
): number {
  const storages = new Set(steps.flatMap((step) => [...readsOf(step), ...writesOf(step)]));
  const own = [...storages].reduce(
    (sum, storage) => sum + (staged.includes(storage) ? 0 : piecesOf(storage, capabilities)),
    0,
  );
  return own + Number(steps.some(canFail));
}
