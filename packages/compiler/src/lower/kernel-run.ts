import type { Constant, KernelCall, KernelRun, Place } from "@kernlet/runtime";
import {
  bindingsOf,
  type KernelStep,
  type MapStep,
  readsOf,
  type Storage,
  writesOf,
} from "@kernlet/tensor-ops/authoring";
import { KernletError } from "@kernlet/tensor-types";
import type { Settings } from "../settings.ts";
import { kernelCache } from "./kernel-cache.ts";
import { planArena } from "./plan-arena.ts";

/** Where a run's tensors come from and go to. */
export interface Registers {
  /** The register of a storage that holds data when the run starts. */
  of(storage: Storage): number | undefined;
  /** A new register for a storage that is needed after the run, or nothing. */
  keep(storage: Storage): number | undefined;
}

/** Plans the arena for some steps, and generates their kernels. */
export function kernelRun(
  steps: readonly (MapStep | KernelStep)[],
  registers: Registers,
  settings: Settings,
): KernelRun {
  const constants = new Map<Storage, number>();
  const lifetimes = new Map<Storage, { bytes: number; first: number; last: number }>();
  steps.forEach((step, at) => {
    for (const storage of [...readsOf(step), ...writesOf(step)]) {
      if (storage.write) constants.set(storage, constants.get(storage) ?? constants.size);
      else lifetimes.set(storage, { bytes: storage.byteLength, first: lifetimes.get(storage)?.first ?? at, last: at });
    }
  });
  const inputs = new Map<Storage, number>();
  const outputs = new Map<Storage, number>();
  for (const [storage, lifetime] of lifetimes) {
    const given = registers.of(storage);
    const kept = given === undefined ? registers.keep(storage) : undefined;
    if (given !== undefined) {
      inputs.set(storage, given);
      lifetime.first = 0;
    } else if (kept !== undefined) {
      outputs.set(storage, kept);
      lifetime.last = steps.length;
    }
  }

  const { target, memoryLimit } = settings;
  const plan = planArena([...lifetimes.values()], target.lanes === 1 ? 8 : 64);
  const needed = [...constants.keys()].reduce((sum, { byteLength }) => sum + byteLength, plan.bytes);
  if (needed > memoryLimit) {
    throw new KernletError(
      "MemoryLimit",
      `the model needs ${needed} bytes of memory, and memoryLimit is ${memoryLimit}`,
    );
  }
  const offsets = new Map([...lifetimes.keys()].map((storage, i) => [storage, plan.offsets[i]]));
  const offsetOf = (storage: Storage): number => offsets.get(storage) ?? 0;

  const code = settings.newCode();
  const kernelOf = kernelCache(code, settings);
  let scratchBytes = 0;
  const calls = steps.map((step): KernelCall => {
    const kernel = kernelOf(step);
    const bindings = bindingsOf(step);
    scratchBytes = Math.max(scratchBytes, kernel.scratchBytes);
    const own = step.kind === "kernel" ? step : undefined;
    return {
      kernel: kernel.name,
      tasks: kernel.tasks,
      parameters: bindings.map(
        ({ storage, byteOffset }): Place => ({
          constant: constants.get(storage),
          offset: offsetOf(storage) + byteOffset,
        }),
      ),
      label: [...new Set(step.labels)].join(" + "),
      multiplyAdds: own?.multiplyAdds ?? 0,
      bytes: bindings.reduce((sum, { storage }) => sum + storage.byteLength, 0),
      failure: own?.failure && { ...own.failure, offset: offsetOf(own.outputs[0].storage) },
    };
  });
  return {
    kind: "kernels",
    code: code.finish(settings),
    arenaBytes: plan.bytes,
    scratchBytes,
    constants: [...constants.keys()] as Constant[],
    calls,
    inputs: [...inputs].map(([storage, register]) => ({ register, offset: offsetOf(storage) })),
    outputs: [...outputs].map(([storage, register]) => ({ register, offset: offsetOf(storage), type: storage.type })),
  };
}
