import type { Constant, KernelCall, KernelRun, Place } from "@kernlet/runtime";
import {
  bindingsOf,
  bytesIn,
  isFixed,
  plus,
  type Size,
  type Step,
  type Storage,
  writesOf,
} from "@kernlet/tensor-ops/steps";
import { KernletError } from "@kernlet/tensor-types";
import type { Settings } from "../settings.ts";
import { kernelCache } from "./kernel-cache.ts";
import { planArena, stackingOf } from "./plan-arena.ts";
import { Schedule } from "./schedule.ts";
import type { SizeTable } from "./size-table.ts";

/** Where a run's tensors come from and go to. */
export interface Registers {
  /** The register of a storage that holds data when the run starts. */
  of(storage: Storage): number | undefined;
  /** Whether a storage is needed after the run. */
  outlasts(storage: Storage): boolean;
  /** Gives a storage a new register. */
  add(storage: Storage): number;
}

interface Arena extends Pick<KernelRun, "arenaBytes" | "layout"> {
  readonly places: ReadonlyMap<Storage, Place>;
}

/** With open sizes, the plan for middling ones gives the order in which the runtime stacks the buffers. */
function arenaFor({ uses }: Schedule, sizes: SizeTable, { target }: Settings): Arena {
  const storages = [...uses.keys()];
  const isOpen = !storages.map(bytesIn).every(isFixed);
  const estimate = sizes.estimator();
  const lifetimes = [...uses].map(([storage, use]) => ({
    ...use,
    bytes: isOpen ? Math.max(1, estimate(bytesIn(storage))) : storage.byteLength,
  }));
  const { offsets, bytes } = planArena(lifetimes, target.lanes === 1 ? 8 : 64);
  if (!isOpen)
    return {
      arenaBytes: bytes,
      places: new Map(storages.map((storage, i) => [storage, { buffer: i, offset: offsets[i] }])),
    };
  const order = [...storages.keys()].sort((a, b) => offsets[a] - offsets[b]);
  const stacking = stackingOf(order.map((i) => lifetimes[i]));
  return {
    arenaBytes: 0,
    layout: order.map((i, buffer) => ({ bytes: sizes.size(bytesIn(storages[i])), above: stacking[buffer] })),
    places: new Map(order.map((i, buffer) => [storages[i], { buffer, offset: 0 }])),
  };
}

/** An accelerator lays its buffers out by itself. */
function buffersFor({ uses }: Schedule, sizes: SizeTable): Arena {
  return {
    arenaBytes: 0,
    layout: [...uses].map(([storage, use]) => ({ bytes: sizes.size(bytesIn(storage)), above: [], use })),
    places: new Map([...uses.keys()].map((storage, buffer) => [storage, { buffer, offset: 0 }])),
  };
}

function checkRoom({ constants }: Schedule, arenaBytes: number, { memoryLimit }: Settings): void {
  const needed = [...constants.keys()].reduce((sum, { byteLength }) => sum + byteLength, arenaBytes);
  if (needed <= memoryLimit) return;
  throw new KernletError("MemoryLimit", `the model needs ${needed} bytes of memory, and memoryLimit is ${memoryLimit}`);
}

/** Plans the arena for some steps, and generates their kernels. */
export function kernelRun(
  steps: readonly Step[],
  registers: Registers,
  sizes: SizeTable,
  settings: Settings,
): KernelRun {
  const accelerator = steps[0].onCpu ? undefined : settings.accelerator;
  const arranged = accelerator?.arrange(steps, registers.outlasts) ?? steps;
  const schedule = new Schedule(arranged, (storage) => registers.of(storage) !== undefined);
  const written = new Set(schedule.steps.flatMap(writesOf).map((storage) => schedule.homeOf(storage)));
  const inputs = new Map<Storage, number>();
  const outputs = new Map<Storage, number>();
  for (const [storage, use] of schedule.uses) {
    const given = registers.of(storage);
    if (given !== undefined) inputs.set(storage, given);
    // One processor may go on with what the other has begun to write.
    if ((given === undefined || written.has(storage)) && registers.outlasts(storage)) {
      outputs.set(storage, registers.add(storage));
      use.last = Number.MAX_SAFE_INTEGER;
    }
  }
  const { places, ...arena } = (accelerator ? buffersFor : arenaFor)(schedule, sizes, settings);
  checkRoom(schedule, arena.arenaBytes, settings);
  const placeOf = (storage: Storage, byteOffset = 0): Place => {
    const place = places.get(schedule.homeOf(storage));
    return place
      ? { ...place, offset: place.offset + byteOffset }
      : { constant: schedule.constants.get(storage), offset: byteOffset };
  };

  const code = (accelerator ?? settings).newCode();
  const kernelOf = kernelCache(code, settings);
  let scratchBytes = 0;
  const calls = schedule.steps.map((step): KernelCall => {
    const kernel = kernelOf(step);
    const bindings = bindingsOf(step);
    scratchBytes = Math.max(scratchBytes, kernel.scratchBytes);
    const own = step.kind === "kernel" ? step : undefined;
    const label = [...new Set(step.labels)].join(" + ");
    // A rewrite that folds one node into the next joins their labels.
    const operator = (step.operator ?? step.labels[0]).split(" + ").pop();
    return {
      kernel: kernel.name,
      tasks: sizes.size(kernel.tasks),
      parameters: bindings.map(({ storage, byteOffset }) => placeOf(storage, byteOffset)),
      sizes: kernel.sizes.length > 0 ? kernel.sizes.map((size) => sizes.size(size)) : undefined,
      label,
      operator: operator === label ? undefined : operator,
      multiplyAdds: sizes.size(own?.multiplyAdds ?? 0),
      bytes: sizes.size(bindings.reduce<Size>((sum, { storage }) => plus(sum, bytesIn(storage)), 0)),
      failure: own?.failure && { ...own.failure, ...placeOf(own.outputs[0].storage) },
    };
  });
  return {
    kind: "kernels",
    code: code.finish(settings),
    ...arena,
    scratchBytes,
    constants: [...schedule.constants.keys()] as Constant[],
    calls,
    flow: schedule.flow?.(placeOf),
    inputs: [...inputs].map(([storage, register]) => ({ register, ...placeOf(storage) })),
    outputs: [...outputs].map(([storage, register]) => {
      const type = sizes.type({ ...storage.type, shape: storage.open?.shape ?? storage.type.shape });
      return { register, ...placeOf(storage), type };
    }),
  };
}
