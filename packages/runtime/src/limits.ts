import { KernletError } from "@kernlet/tensor-types";

/** Checks that an option is a number of at least `least`. */
export function checkLimit(name: string, value: number, least = 0): number {
  if (typeof value === "number" && value >= least) return value;
  throw new KernletError("InvalidArgument", `${name} must be a number of ${least} or more, got ${String(value)}`);
}
