import { KernletError } from "@kernlet/tensor-types";

export function invalid(problem: string, cause?: unknown): KernletError {
  return new KernletError("InvalidArgument", problem, cause === undefined ? undefined : { cause });
}
