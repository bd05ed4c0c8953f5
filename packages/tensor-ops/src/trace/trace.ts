import type { Target } from "@kernlet/kerngen";
import type { Size } from "../sizes/arithmetic.ts";
import type { OpenType } from "../sizes/shapes.ts";
import type { Backend } from "./backend.ts";
import { newOperand, type Operand } from "./operand.ts";
import { type Formula, type HostFunction, type KernelStep, type Mapping, type Step, writesOf } from "./steps.ts";

/** What a compiler knows of the whole model, for the choices that a single operator cannot make well. */
export interface Circumstances {
  /** Schedules the hot steps. By default they are scheduled for a CPU. */
  readonly backend?: Backend;
  /** What may differ where the same weights are traced again. All such traces must pack the weights alike. */
  readonly varies?: "batch" | "anything";
  /** Whether the program must serve all sizes, since none can be compiled for a run that fails its guards. */
  readonly isSole?: boolean;
  /** Whether there is room for a quicker form of some weights that takes so many more bytes. */
  affords?(weights: Operand, bytes: number): boolean;
  /** Whether runs may read the rows that they pick of a large table from the model's file, so that it takes no memory. */
  readonly leavesTables?: boolean;
}

/** Records the steps that operators turn into. */
export class Trace {
  readonly target: Target;
  /** The most bytes that a constant may take if it has to be computed while compiling. */
  readonly memoryLimit: number;
  readonly circumstances: Circumstances;
  readonly steps: Step[] = [];
  /** The operator being prepared. */
  label = "";

  constructor(target: Target, memoryLimit: number = Infinity, circumstances: Circumstances = {}) {
    this.circumstances = circumstances;
    this.target = target;
    this.memoryLimit = memoryLimit;
  }

  /** The back end's own form of a formula that goes through float64, if it has one. */
  formula(name: string, usual: Formula): Formula {
    return this.circumstances.backend?.formula?.(name, usual) ?? usual;
  }

  /** Adds a map. Several may write parts of one destination; a later one wins where they overlap. */
  map(mapping: Mapping): void {
    if (!mapping.shape.includes(0)) this.steps.push({ kind: "map", labels: [this.label], mapping });
  }

  /** Adds a kernel, unless all that it would write is empty. */
  kernel(kernel: Omit<KernelStep, "kind" | "labels">): void {
    const step: KernelStep = { kind: "kernel", labels: [this.label], ...kernel };
    if (writesOf(step).some(({ byteLength }) => byteLength > 0)) this.steps.push(step);
  }

  /**
   * Adds a call of a host function, and returns its outputs.
   * An output whose size depends on data has -1 there, and can only be returned from the operator as it is.
   */
  host<Options, S extends Size>(
    host: HostFunction<Options>,
    inputs: readonly Operand[],
    options: Options,
    outputTypes: readonly OpenType<S>[],
  ): Operand<S>[] {
    const outputs = outputTypes.map((type) => newOperand(type));
    this.steps.push({ kind: "host", labels: [this.label], host, options, inputs, outputs });
    return outputs;
  }
}
