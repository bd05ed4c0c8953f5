import {
  type KernelStep,
  type OpenType,
  type Operand,
  produce,
  type Size,
  type Trace,
} from "@kernlet/tensor-ops/steps";

/** The part of a kernel that reads its first input from a workgroup's memory, where another kernel has put it. */
export interface Staging extends Pick<KernelStep, "build" | "recipe"> {
  /** Workgroup `g` reads only the elements from `g * reach` up to `(g + 1) * reach`. */
  readonly reach: number;
}

/** What is known of a kernel that was scheduled for the GPU, beyond its step. */
export interface Traits {
  /** Present if task `t` gives just the results from `t * lanes` up to `(t + 1) * lanes`. */
  readonly lanes?: number;
  readonly staging?: Staging;
  /** Whether it is a portable kernel that has been given crews, so that only building it shows what it needs. */
  readonly hasCrews?: boolean;
}

/** By a step's `build`, which fusion keeps. */
const known = new WeakMap<KernelStep["build"], Traits>();

/** The traits of a step, unless its kernel is a portable one. */
export function traitsOf({ build }: KernelStep): Traits | undefined {
  return known.get(build);
}

/** Marks a step's kernel as scheduled for the GPU. */
export function withTraits<Kernel extends Pick<KernelStep, "build">>(kernel: Kernel, traits: Traits = {}): Kernel {
  known.set(kernel.build, traits);
  return kernel;
}

/** Calls `add`, and marks each kernel that it adds to the trace. */
export function addWithTraits<Result>(trace: Trace, add: () => Result, traits?: Traits): Result {
  const first = trace.steps.length;
  const result = add();
  for (const step of trace.steps.slice(first)) if (step.kind === "kernel") withTraits(step, traits);
  return result;
}

/** Like `produce`, for a kernel that is scheduled for the GPU. */
export function produceOnGpu(
  trace: Trace,
  type: OpenType,
  matrix: readonly [rows: Size, columns: Size],
  kernel: Parameters<typeof produce>[3],
  traits?: Traits,
): Operand {
  return produce(trace, type, matrix, withTraits(kernel, traits));
}
