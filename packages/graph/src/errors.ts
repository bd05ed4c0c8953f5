import { KernletError } from "@kernlet/tensor-types";

/** The error for a graph that breaks a rule. */
export function invalid(problem: string): KernletError {
  return new KernletError("InvalidModel", `damaged model: ${problem}`);
}

/** The error for a graph that is past one of the limits. */
export function overLimit(what: string, limit: number): KernletError {
  return new KernletError("LimitExceeded", `${what} is over the limit of ${limit}`);
}
