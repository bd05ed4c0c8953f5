import { KernletError } from "@kernlet/tensor-types";

/** The error for a file that breaks the format's rules. */
export function damaged(problem: string): KernletError {
  return new KernletError("InvalidModel", `damaged model: ${problem}`);
}

/** The error for a file that is past one of the limits. */
export function overLimit(what: string, limit: number): KernletError {
  return new KernletError("LimitExceeded", `${what} is over the limit of ${limit}`);
}

/** Something that the format allows and Kernlet does not. Reading goes on, so that one error can list them all. */
export class Unsupported extends Error {}
