import { KernletError } from "@kernlet/tensor-types";
import type { Memory } from "./memory.ts";

/** What the functions of one file share. */
export interface Unit {
  readonly memory: Memory;
  /** The kernels that take scratch memory. */
  readonly usesScratch: ReadonlySet<string>;
  /** The message of each status from 1 on. */
  readonly failures: string[];
  readonly stateNames: readonly string[];
  /** The macro for the most iterations that the loops of one call may take together. */
  readonly loopLimit: string;
}

/** The error for what C code cannot do. */
export function unsupported(problem: string): KernletError {
  return new KernletError("Unsupported", `it cannot be compiled to C: ${problem}`);
}
