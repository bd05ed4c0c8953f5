import type { Action, Growth, Instruction, Program, Source } from "@kernlet/runtime";
import {
  constantValue,
  type HostFunction,
  hasKnownShape,
  isConstant,
  type Operand,
  pinned,
  readsOf,
  type Step,
  type Storage,
} from "@kernlet/tensor-ops/steps";
import { zeros } from "@kernlet/tensor-types";
import type { Settings } from "../settings.ts";
import type { Naming } from "../specialize/naming.ts";
import { flowOf } from "./flow.ts";
import { tighten } from "./fuse.ts";
import { findGrowing, type GrowingStep } from "./grow-in-place.ts";
import { kernelRun } from "./kernel-run.ts";
import { SizeTable } from "./size-table.ts";

/** An argument or a result. `null` is a variable that has not been given a value. */
export type Slot = Operand | null;

/** Control flow that the runtime carries out by calling other programs. */
export interface Control {
  readonly action: Action;
  readonly args: readonly Slot[];
  readonly results: readonly Slot[];
}

/** Marks a host step as the {@link Control} in its options. */
export const CONTROL: HostFunction<Control> = { name: "control", run: () => [] };

/**
 * Turns traced steps into a program: runs of kernels, with host functions and control flow between them.
 * @param growsCaches Whether caches may be appended to in place. They then hold their memory until the model's run ends.
 */
export function lower(
  traced: readonly Step[],
  parameters: readonly Slot[],
  results: readonly Slot[],
  naming: Naming,
  settings: Settings,
  growsCaches = false,
): Program {
  const resultStorages = results.flatMap((result) => result?.storage ?? []);
  const steps = tighten(traced, resultStorages, settings);

  const lastRead = new Map<Storage, number>();
  for (const [at, step] of steps.entries()) for (const storage of readsOf(step)) lastRead.set(storage, at);
  for (const storage of resultStorages) lastRead.set(storage, Infinity);

  const sizes = new SizeTable(naming);
  const registers = new Map<Storage | undefined, number>();
  let registerCount = 0;
  const newRegister = (storage?: Storage): number => {
    registers.set(storage, registerCount);
    return registerCount++;
  };
  for (const parameter of parameters) newRegister(parameter?.storage);
  const given = parameters.flatMap((parameter) => parameter?.storage ?? []);
  const growing = findGrowing(growsCaches && settings.optimize ? steps : [], given, resultStorages);
  /** Kernels see a cache that grows with its spare rows, and all others without. */
  const grown = new Map<Storage, number>();
  const sourceOf = (slot: Slot): Source => {
    if (!slot || isConstant(slot)) return { constant: slot && constantValue(slot) };
    const register = grown.get(slot.storage) ?? registers.get(slot.storage);
    // No step writes an empty tensor.
    if (register === undefined) return { constant: zeros(slot.dtype, pinned(slot).shape, slot.quantization) };
    return { register, type: hasKnownShape(slot) ? sizes.type(slot) : undefined };
  };

  const instructions: Instruction[] = [];
  let pending: Step[] = [];
  let growths: Growth[] = [];
  const inPlace = ({ growth, ...step }: GrowingStep): Step => {
    const [room, cache] = step.outputs;
    const own = { room: newRegister(room.storage), whole: newRegister(cache.storage), result: newRegister() };
    growths.push({ past: sourceOf(growth.past), type: sizes.type(cache), ...own });
    grown.set(cache.storage, own.result);
    return { ...step, ...growth.inPlace };
  };
  const flush = (end: number): void => {
    const of = (storage: Storage): number | undefined => registers.get(storage);
    const outlasts = (storage: Storage): boolean => (lastRead.get(storage) ?? -1) >= end && !grown.has(storage);
    const extra = growths.length > 0 && { growths };
    if (pending.length > 0)
      instructions.push({ ...kernelRun(pending, { of, outlasts, add: newRegister }, sizes, settings), ...extra });
    [pending, growths] = [[], []];
  };
  for (const [at, step] of steps.entries()) {
    if (step.kind !== "host" || flowOf(step)) {
      if (step.onCpu !== pending[0]?.onCpu) flush(at);
      pending.push(growing.has(step) ? inPlace(step as GrowingStep) : step);
      continue;
    }
    flush(at);
    const { host, options } = step;
    const control: Control =
      host === CONTROL
        ? (options as Control)
        : { action: { kind: "host", host, options }, args: step.inputs, results: step.outputs };
    instructions.push({
      ...control.action,
      label: step.labels[0],
      inputs: control.args.map(sourceOf),
      outputs: control.results.map((result) => newRegister(result?.storage)),
    });
  }
  flush(steps.length);
  const sources = results.map(sourceOf);
  return { sizing: sizes.finish(), instructions, results: sources };
}
