// Decides which steps run on the CPU: those that WGSL cannot express, and those that would keep one thread busy for long.
import { fingerprint } from "@kernlet/kerngen";
import { exampleOf, loadedElement, mappingOf, readsOf, type Step, writesOf } from "@kernlet/tensor-ops/steps";
import { KernletError } from "@kernlet/tensor-types";
import { type Capabilities, MOST_STORAGE_BUFFERS } from "../capabilities.ts";
import { spillable } from "./parameters.ts";
import { bindingCount, type CodedStep, isPortable, partOf, piecesOf } from "./parts.ts";

/** A thread of a GPU takes a tenth of a second for this many operations, and systems reset a GPU after two seconds. */
const MOST_WORK_IN_A_TASK = 2 ** 20;

function fitsBindings(step: CodedStep, capabilities: Capabilities): boolean {
  const storages = [...readsOf(step), ...writesOf(step)];
  const sources = mappingOf(step)?.sources.map(({ storage }) => storage) ?? [];
  if (storages.some(({ write, byteLength }) => !write && byteLength > capabilities.bindingBytes)) return false;
  // A map's vectors could lie across two pieces.
  if (sources.some((storage) => piecesOf(storage, capabilities) > 1)) return false;
  const excess = bindingCount([step], capabilities) - MOST_STORAGE_BUFFERS;
  return excess <= 0 || excess <= spillable(readsOf(step)).length;
}

function isExpressible(step: CodedStep): boolean {
  if (step.kind === "map") {
    const { sources, formula } = step.mapping;
    return !fingerprint(
      sources.map(({ element }) => loadedElement(element)),
      formula,
    ).includes("f64");
  }
  if (!isPortable(step)) return true;
  try {
    const { tasks, kernel } = partOf(step);
    const written = writesOf(step).reduce((sum, { byteLength }) => sum + byteLength / 4, 0);
    const work = Math.max(written, exampleOf(step.multiplyAdds ?? 0));
    return work <= MOST_WORK_IN_A_TASK * Math.max(1, exampleOf(tasks)) * (kernel.workgroupSize ?? 1);
  } catch (error) {
    if (error instanceof KernletError && error.code === "Unsupported") return false;
    throw error;
  }
}

function suitsGpu(step: CodedStep, capabilities: Capabilities): boolean {
  // Moving float64 on the GPU, between steps that compute with it on the CPU, would only add waits.
  const hasFloat64 = [...readsOf(step), ...writesOf(step)].some(({ type }) => type.dtype === "float64");
  return !hasFloat64 && fitsBindings(step, capabilities) && isExpressible(step);
}

/** Marks the steps that must run on the CPU. */
export function place(steps: readonly Step[], capabilities: Capabilities): Step[] {
  return steps.map((step) => {
    if (step.kind === "host" || suitsGpu(step, capabilities)) return step;
    if (step.kind === "map" || isPortable(step)) return { ...step, onCpu: true };
    const limit = `the ${capabilities.bindingBytes} bytes that this GPU lets a kernel see of a buffer`;
    throw new KernletError("LimitExceeded", `${step.labels[0]}: its tensors are too large for ${limit}`);
  });
}
