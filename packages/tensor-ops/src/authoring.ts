// The entry `steps` for a compiler of fixed shapes. No size is open unless a caller names one, so all are numbers here.
import type { Kernel, Target } from "@kernlet/kerngen";
import type { TensorType } from "@kernlet/tensor-types";
import * as open from "./steps.ts";

export { operatorRegistry } from "./registry.ts";
export {
  bindingsOf,
  constantOf,
  constantValue,
  countKeys,
  describe,
  type Failure,
  type Formula,
  findInTable,
  type HostFunction,
  hasKnownShape,
  identity,
  isConstant,
  lazyConstant,
  nameAt,
  needsValue,
  type OperatorDefinition,
  type Overflow,
  readsOf,
  type Sink,
  type Storage,
  writesOf,
} from "./steps.ts";

type Opaque = open.Storage | ((...args: never[]) => unknown);
type Fixed<T> = T extends open.OpenSize ? never : T extends Opaque ? T : { [Key in keyof T]: Fixed<T[Key]> };

/** A tensor while operators are being prepared. */
export type Operand = open.FixedOperand;
/** Where each position of some shape lies in a storage. */
export type View = Fixed<open.View>;
/** `destination = formula(...sources)` at every position of a shape. */
export type Mapping = Fixed<open.Mapping>;
/** An element-wise map, a strided copy or a fill. */
export type MapStep = Fixed<open.MapStep>;
/** Any other kernel. */
export type KernelStep = Fixed<open.KernelStep>;
/** A call of a host function. */
export type HostStep = Fixed<open.HostStep>;
/** A unit of work. */
export type Step = MapStep | KernelStep | HostStep;

/** Records the steps that operators turn into. */
export interface Trace extends open.Trace {
  readonly steps: Step[];
}
export const Trace = open.Trace as new (target: Target, memoryLimit?: number) => Trace;

/** An operand with storage of its own. */
export const newOperand: (type: TensorType, content?: Parameters<typeof open.newOperand>[1]) => Operand =
  open.newOperand;

/** Adds an operator to a trace and returns its outputs. On constants alone, it adds nothing and returns constants. */
export const prepare = open.prepare as (...args: Parameters<typeof open.prepare>) => readonly Operand[];

/** The mapping through which a step writes, if it has one. */
export const mappingOf = open.mappingOf as (step: Step) => Mapping | undefined;

/** The same view for a shape `to` with as many elements as `from`, if strides can express it. */
export const reshapeView: (view: View, from: readonly number[], to: readonly number[]) => View | undefined =
  open.reshapeView;

/** Builds the kernel of a step. */
export function emitStep(step: MapStep | KernelStep, target: Target): Kernel {
  return open.emit(step, target).kernel;
}
