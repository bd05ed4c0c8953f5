import type { Action, Instruction, Program, Source } from "@kernlet/runtime";
import {
  constantValue,
  type HostFunction,
  hasKnownShape,
  isConstant,
  type KernelStep,
  type MapStep,
  type Operand,
  readsOf,
  type Step,
  type Storage,
} from "@kernlet/tensor-ops/authoring";
import { typeOf, zeros } from "@kernlet/tensor-types";
import type { Settings } from "../settings.ts";
import { fuse } from "./fuse.ts";
import { kernelRun } from "./kernel-run.ts";
import { prune } from "./prune.ts";

/** Marks a host step as control flow, which the runtime carries out by the action in the step's options. */
export const CONTROL: HostFunction<Action> = { name: "control", run: () => [] };

/** Turns traced steps into a program: runs of kernels, with host functions and control flow between them. */
export function lower(
  traced: readonly Step[],
  parameters: readonly Operand[],
  results: readonly Operand[],
  settings: Settings,
): Program {
  const resultStorages = results.map(({ storage }) => storage);
  const needed = prune(traced, resultStorages);
  const steps = settings.optimize ? fuse(needed, resultStorages, settings.target) : needed;

  const lastRead = new Map<Storage, number>();
  for (const [at, step] of steps.entries()) for (const storage of readsOf(step)) lastRead.set(storage, at);
  for (const storage of resultStorages) lastRead.set(storage, Infinity);

  const registers = new Map(parameters.map(({ storage }, register) => [storage, register]));
  const newRegister = (storage: Storage): number => registers.set(storage, registers.size).size - 1;
  const sourceOf = (operand: Operand): Source => {
    if (isConstant(operand)) return { constant: constantValue(operand) };
    const register = registers.get(operand.storage);
    // No step writes an empty tensor.
    if (register === undefined) return { constant: zeros(operand.dtype, operand.shape, operand.quantization) };
    return { register, type: hasKnownShape(operand) ? typeOf(operand) : undefined };
  };

  const instructions: Instruction[] = [];
  let pending: (MapStep | KernelStep)[] = [];
  const flush = (end: number): void => {
    const of = (storage: Storage): number | undefined => registers.get(storage);
    const keep = (storage: Storage): number | undefined =>
      (lastRead.get(storage) ?? -1) >= end ? newRegister(storage) : undefined;
    if (pending.length > 0) instructions.push(kernelRun(pending, { of, keep }, settings));
    pending = [];
  };
  for (const [at, step] of steps.entries()) {
    if (step.kind !== "host") {
      pending.push(step);
      continue;
    }
    flush(at);
    const { host, options } = step;
    instructions.push({
      ...(host === CONTROL ? (options as Action) : { kind: "host", host, options }),
      label: step.labels[0],
      inputs: step.inputs.map(sourceOf),
      outputs: step.outputs.map(({ storage }) => newRegister(storage)),
    });
  }
  flush(steps.length);
  return { instructions, results: results.map(sourceOf) };
}
