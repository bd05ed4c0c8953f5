import type { Element, Index, KernelBuffer, KernelBuilder, Value } from "@kernlet/kerngen";
import type { Tensor } from "@kernlet/tensor-types";
import type { Size } from "../sizes/arithmetic.ts";
import type { Sizes } from "../sizes/shapes.ts";
import type { Launch } from "./loops.ts";
import type { Operand, Storage } from "./operand.ts";
import type { View } from "./views.ts";

/** Computes one result from one value of each source. It must work at any number of lanes. */
export type Formula = (...values: Value[]) => Value;

/** The formula of a plain copy. */
export const identity: Formula = (value) => value;

/** What becomes of a result beyond a narrow destination's range. `"none"` promises that there is no such result. */
export type Overflow = "wrap" | "clamp" | "none";

/** For every position of `shape`: `destination = formula(...sources)`. */
export interface Mapping {
  readonly shape: Sizes;
  readonly sources: readonly View[];
  readonly formula: Formula;
  readonly destination: View;
  readonly overflow: Overflow;
  /** Whether it handles 64-bit values, which halves its lanes. */
  readonly wide: boolean;
}

interface StepBase {
  /** The operators that it carries out, for messages and profiles. */
  readonly labels: readonly string[];
  /** The one of them that takes its time, if that is not the first. */
  readonly operator?: string;
  /** Set where a model is compiled for an accelerator that cannot take this step. */
  readonly onCpu?: true;
}

/** An element-wise map, a strided copy or a fill. */
export interface MapStep extends StepBase {
  readonly kind: "map";
  readonly mapping: Mapping;
}

/**
 * Takes a kernel's results as they come out of its registers: `count` neighbouring columns of one row, in the lanes
 * of `values`. The same place may be given twice, with the same values.
 */
export type Sink = ((row: Index, column: Index, values: readonly Value[], count: number) => void) & {
  /** Whether it computes so much, as a sigmoid does, that it needs most of the registers. */
  readonly isLong?: boolean;
};

/** What to raise when the first of a kernel's status words is not 0. */
export interface Failure {
  readonly code: string;
  /** Each `{}` stands for the next of the other words. */
  readonly message: string;
}

/** Any other kernel. */
export interface KernelStep extends StepBase {
  readonly kind: "kernel";
  /** The kernel family, such as `"matmul"`. */
  readonly name: string;
  readonly inputs: readonly Operand[];
  /** What the kernel writes by itself, not through the sink. */
  readonly outputs: readonly Operand[];
  /** What the sink does. Its shape is `[rows, columns]`, and its formula takes the kernel's result before the sources. */
  readonly epilogue?: Mapping;
  /** Present if the first output is a status. */
  readonly failure?: Failure;
  /** The multiply-adds that the operator asks for. */
  readonly multiplyAdds?: Size;
  /** All that `build` depends on beside the inputs' elements, as `planned` gives it. Equal layers are then built once. */
  readonly recipe?: { readonly result: Element; readonly settings: unknown };
  /** Present if its outputs are a room and a cache that begins as `past`: what is left to do if the device gives both. */
  readonly growth?: {
    readonly past: Operand;
    readonly inPlace: Pick<KernelStep, "inputs" | "failure" | "recipe" | "build">;
  };
  /** Present if `build` declares its parameters by itself, with the open sizes last: what to call it with. */
  readonly launch?: Required<Launch>;
  build(k: KernelBuilder, buffers: readonly KernelBuffer[], sink: Sink): void;
}

/** Plain TypeScript that runs between kernels. It must not change its inputs. */
export interface HostFunction<Options = never> {
  readonly name: string;
  run(inputs: readonly Tensor[], options: Options): Tensor[];
}

export interface HostStep extends StepBase {
  readonly kind: "host";
  readonly host: HostFunction<unknown>;
  /** Plain data, so that a program can be stored. */
  readonly options: unknown;
  readonly inputs: readonly Operand[];
  readonly outputs: readonly Operand[];
}

/** A unit of work. Operators turn into lists of these, which can then be fused, planned and compiled. */
export type Step = MapStep | KernelStep | HostStep;

/** The mapping through which a step writes, if it has one. */
export function mappingOf(step: Step): Mapping | undefined {
  return step.kind === "map" ? step.mapping : step.kind === "kernel" ? step.epilogue : undefined;
}

/** The storages that a step reads. */
export function readsOf(step: Step): Storage[] {
  const inputs = step.kind === "map" ? [] : step.inputs;
  return [...inputs, ...(mappingOf(step)?.sources ?? [])].map(({ storage }) => storage);
}

/** The storages that a step writes, in whole or in part. */
export function writesOf(step: Step): Storage[] {
  const outputs = step.kind === "map" ? [] : step.outputs.map(({ storage }) => storage);
  const destination = mappingOf(step)?.destination;
  return destination ? [...outputs, destination.storage] : outputs;
}
