import type { Kernel, Target } from "@kernlet/kerngen";
import type { KernelRun } from "@kernlet/runtime";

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
  newCode(): CodeBuilder;
}
