import type { KernelBuilder } from "./builder.ts";
import { elementBytes, invalidKernel } from "./elements.ts";
import type { Block, Kernel, Memory } from "./nodes.ts";
import { accessOf, allStatements } from "./statements.ts";

/** What the functions for GPUs have added to a kernel that is being built. It lives here to keep the builder small. */
export interface GpuDraft {
  readonly shared: Memory[];
  sharedBytes: number;
  workgroupSize?: number;
  /** The body of the workgroups, once it is begun. */
  body?: Block;
  /** The length so far of each uniform input that is as long as its loads need. */
  readonly measured: Map<Memory, number>;
}

const drafts = /* @__PURE__ */ new WeakMap<KernelBuilder, GpuDraft>();

export function draftOf(k: KernelBuilder): GpuDraft {
  const known = drafts.get(k);
  if (known) return known;
  const draft: GpuDraft = { shared: [], sharedBytes: 0, measured: new Map() };
  drafts.set(k, draft);
  k.complete = (kernel) => complete(kernel, draft);
  return draft;
}

function complete(kernel: Kernel, { shared, sharedBytes, workgroupSize, measured }: GpuDraft): Kernel {
  if (measured.size > 0) measure(kernel, measured);
  if (workgroupSize) return { ...kernel, shared, sharedBytes, workgroupSize };
  if (shared.length > 0 || kernel.body.statements.some((item) => item.op === "subgroup")) {
    throw invalidKernel("shared memory and subgroups need workgroups");
  }
  return kernel;
}

function measure(kernel: Kernel, lengths: Map<Memory, number>): void {
  for (const item of allStatements(kernel.body)) {
    const access = accessOf(item);
    const length = access && lengths.get(access.memory);
    if (!access || length === undefined) continue;
    const { memory, element, index, count } = access;
    if (index.literal === undefined) throw invalidKernel(`${memory.name} needs a length, as an index is no constant`);
    const bytes = (Number(index.literal) + count) * elementBytes(element);
    lengths.set(memory, Math.max(length, Math.ceil(bytes / elementBytes(memory.element))));
  }
  for (const [memory, length] of lengths) Object.assign(memory, { length });
}
