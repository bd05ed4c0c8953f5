import type { Kernel, Target } from "@kernlet/kerngen";
import type { KernelRun } from "@kernlet/runtime";
import type { Backend, Step, Storage } from "@kernlet/tensor-ops/steps";

/** Gathers kernels into the code of one run. */
export interface CodeBuilder {
  /** Returns the name under which the kernel can be called. */
  add(kernel: Kernel): string;
  finish(options: Pick<Settings, "sharedMemory">): KernelRun["code"];
}

/** A processor beside the CPU, such as a GPU. Steps that it cannot take run on the CPU, between its own runs. */
export interface Accelerator {
  /** The steps for some results as they are to be fused, with those marked that must run on the CPU. */
  place(steps: readonly Step[], results: readonly Storage[]): Step[];
  /** Whether it can take a step that has been fused from its own. */
  takes(fused: Step): boolean;
  /** The steps of one run as it calls them. @param outlasts Whether a storage is needed after the run. */
  arrange(steps: readonly Step[], outlasts: (storage: Storage) => boolean): Step[];
  newCode(): CodeBuilder;
}

/** What holds for the whole of one compilation. */
export interface Settings {
  readonly target: Target;
  readonly memoryLimit: number;
  /** Whether to rewrite the graph and fuse its steps. */
  readonly optimize: boolean;
  /** Whether the code will run in a memory that threads share. */
  readonly sharedMemory: boolean;
  /** Schedules products, convolutions, windows and reductions. By default they are scheduled for a CPU. */
  readonly backend?: Backend;
  readonly accelerator?: Accelerator;
  newCode(): CodeBuilder;
}
