// Decides which steps run on the CPU: those that WGSL cannot express, and those that would keep one thread busy for long.
import { fingerprint } from "@kernlet/kerngen";
import {
  exampleOf,
  type KernelStep,
  loadedElement,
  mappingOf,
  readsOf,
  type Step,
  writesOf,
} from "@kernlet/tensor-ops/steps";
import { KernletError } from "@kernlet/tensor-types";
import { type Capabilities, MOST_SHARED_BYTES, MOST_STORAGE_BUFFERS } from "../capabilities.ts";
import { traitsOf } from "../schedules/traits.ts";
import { spillable } from "./parameters.ts";
import { bindingCount, type CodedStep, hasLargeScratch, isPortable, partOf, piecesOf } from "./parts.ts";

function fitsBindings(step: CodedStep, capabilities: Capabilities): boolean {
  const storages = [...readsOf(step), ...writesOf(step)];
  const sources = mappingOf(step)?.sources.map(({ storage }) => storage) ?? [];
  if (storages.some(({ write, byteLength }) => !write && byteLength > capabilities.bindingBytes)) return false;
  // A map's vectors could lie across two pieces.
  if (sources.some((storage) => piecesOf(storage, capabilities) > 1)) return false;
  const excess = bindingCount([step], capabilities) - MOST_STORAGE_BUFFERS;
  return excess <= 0 || excess <= spillable(readsOf(step)).length;
}

/** @throws `Unsupported` if the kernel needs what WGSL lacks. */
function fitsThreads(step: KernelStep, { bindingBytes, threadWork }: Capabilities): boolean {
  const part = partOf(step);
  const { workgroupSize = 1, sharedBytes, scratchBytes } = part.kernel;
  const tasks = Math.max(1, exampleOf(part.tasks));
  const written = writesOf(step).reduce((sum, { byteLength }) => sum + byteLength / 4, 0);
  return (
    Math.max(written, exampleOf(step.multiplyAdds ?? 0)) <= threadWork * tasks * workgroupSize &&
    sharedBytes <= MOST_SHARED_BYTES &&
    (!hasLargeScratch(part) || tasks * scratchBytes <= bindingBytes)
  );
}

function isExpressible(step: CodedStep, capabilities: Capabilities): boolean {
  if (step.kind === "map") {
    const elements = step.mapping.sources.map(({ element }) => loadedElement(element));
    return !fingerprint(elements, step.mapping.formula).includes("f64");
  }
  try {
    return !(isPortable(step) || traitsOf(step)?.hasCrews) || fitsThreads(step, capabilities);
  } catch (error) {
    if (error instanceof KernletError && error.code === "Unsupported") return false;
    throw error;
  }
}

export function suitsGpu(step: CodedStep, capabilities: Capabilities): boolean {
  // Moving float64 on the GPU, between steps that compute with it on the CPU, would only add waits.
  const hasFloat64 = [...readsOf(step), ...writesOf(step)].some(({ type }) => type.dtype === "float64");
  return !hasFloat64 && fitsBindings(step, capabilities) && isExpressible(step, capabilities);
}

/** Marks the steps that must run on the CPU. */
export function place(steps: readonly Step[], capabilities: Capabilities): Step[] {
  const stays = (step: Step): boolean =>
    step.kind === "host" || (step.kind === "kernel" && !isPortable(step)) || suitsGpu(step, capabilities);
  return steps.map((step) => (stays(step) ? step : { ...step, onCpu: true }));
}
