import type { Kernel, Target } from "@kernlet/kerngen";
import type { KernelRun } from "@kernlet/runtime";
import type { Backend } from "@kernlet/tensor-ops/steps";

/** Gathers kernels into the code of one run. */
export interface CodeBuilder {
  /** Returns the name under which the kernel can be called. */
  add(kernel: Kernel): string;
  finish(options: Pick<Settings, "sharedMemory">): KernelRun["code"];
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
  newCode(): CodeBuilder;
}
