import {
  type HostFunction,
  type HostStep,
  identity,
  mapViews,
  newOperand,
  type Operand,
  readsOf,
  type Step,
  type Storage,
  Trace,
  viewOf,
  writesOf,
} from "@kernlet/tensor-ops/steps";
import type { Settings } from "../settings.ts";
import { isWhole } from "./compose.ts";
import { tighten } from "./fuse.ts";

/** The steps of a branch, or of a loop's test or body. They leave their results in cells that outlast them. */
export interface Block {
  readonly steps: readonly Step[];
  /** The results that are made straight in their cells. */
  readonly homes: ReadonlyMap<Storage, Storage>;
}

/** A branch or a loop of kernels alone, which stays inside one run of kernels. `flag` holds a bool. */
export type InlineFlow =
  | { readonly kind: "if"; readonly flag: Storage; readonly blocks: readonly [ifTrue: Block, ifFalse: Block] }
  | { readonly kind: "while"; readonly flag: Storage; readonly blocks: readonly [head: Block, body: Block] };

/** Marks a host step as the {@link InlineFlow} in its options. To pruning and fusion, it is one step like any other. */
const FLOW: HostFunction<InlineFlow> = { name: "flow", run: () => [] };

/** The branch or loop that a step stands for, if it does. */
export function flowOf(step: Step): InlineFlow | undefined {
  return step.kind === "host" && step.host === FLOW ? (step.options as InlineFlow) : undefined;
}

/** The step for a flow that leaves its results in `cells`. */
export function flowStep(label: string, flow: InlineFlow, cells: readonly Operand[]): HostStep {
  const steps = flow.blocks.flatMap((block) => block.steps);
  const written = new Set(steps.flatMap(writesOf));
  const free = new Set([flow.flag, ...steps.flatMap(readsOf)].filter((storage) => !written.has(storage)));
  const inputs = [...[...free].map((storage) => ({ ...storage.type, storage })), ...cells];
  return { kind: "host", labels: [label], host: FLOW, options: flow, inputs, outputs: cells };
}

/** Copies an operand into another of its shape: by default a new one. */
export function copy(trace: Trace, from: Operand, to: Operand = newOperand(from)): Operand {
  mapViews(trace, to.shape, [viewOf({ ...from, shape: to.shape })], viewOf(to));
  return to;
}

/** The storage that a step copies whole and unchanged, if that is what it does. */
function copiedBy(step: Step): Storage | undefined {
  if (step.kind !== "map" || step.mapping.formula !== identity) return undefined;
  const { shape, sources, destination } = step.mapping;
  const isCopy =
    sources[0].element === destination.element && isWhole(sources[0], shape) && isWhole(destination, shape);
  return isCopy ? sources[0].storage : undefined;
}

/**
 * Finishes the steps in `trace` as a block that puts `results` into `cells`. Where nothing reads a cell once its next
 * value is begun, that value is made in the cell. If it begins as a copy of the cell, as a list does when an item is
 * set, the copy goes too, and so a loop's time follows its steps.
 */
export function blockOf(
  trace: Trace,
  results: readonly Operand[],
  cells: readonly Operand[],
  settings: Settings,
): Block {
  // Each result gets storage of its own, so that filling one cell cannot change what is still to go into another.
  const unclaimed = new Set(trace.steps.flatMap(writesOf));
  const own = results.map((result) => (unclaimed.delete(result.storage) ? result : copy(trace, result)));
  const storages = own.map(({ storage }) => storage);
  const steps = tighten(trace.steps, storages, settings);

  const [firstWrites, lastReads] = [new Map<Storage, number>(), new Map<Storage, number>()];
  for (const [at, step] of steps.entries()) {
    for (const storage of readsOf(step)) lastReads.set(storage, at);
    for (const storage of writesOf(step)) if (!firstWrites.has(storage)) firstWrites.set(storage, at);
  }
  const homes = new Map<Storage, Storage>();
  const dropped = new Set<Step>();
  const ending = new Trace(trace.target);
  ending.label = trace.label;
  const kept = new Set(storages);
  /** What a storage begins as a copy of, if nothing reads that afterwards. */
  const spentBy = (storage: Storage): Storage | undefined => {
    const begun = firstWrites.get(storage) as number;
    const from = copiedBy(steps[begun]);
    return from && lastReads.get(from) === begun && !kept.has(from) ? from : undefined;
  };
  const takeOver = (storage: Storage, from: Storage): void => {
    dropped.add(steps[firstWrites.get(storage) as number]);
    homes.set(storage, from);
  };
  for (const [i, { storage: cell }] of cells.entries()) {
    let first = storages[i];
    if (!firstWrites.has(first)) continue;
    // A list that is set several times goes through a chain of copies.
    for (let from = spentBy(first); from && firstWrites.has(from); from = spentBy(first)) {
      takeOver(first, from);
      first = from;
    }
    if (spentBy(first) === cell) takeOver(first, cell);
    else if ((lastReads.get(cell) ?? -1) < (firstWrites.get(first) as number)) homes.set(first, cell);
    else copy(ending, own[i], cells[i]);
  }
  return { steps: [...steps.filter((step) => !dropped.has(step)), ...ending.steps], homes };
}
