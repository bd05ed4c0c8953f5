import { KernletError, quote } from "@kernlet/tensor-types";

/** @throws `InvalidArgument` if an option is given and not valid. */
export function checkOption(name: string, value: unknown, isValid: boolean, expected: string): void {
  if (value === undefined || isValid) return;
  const got = typeof value === "string" ? quote(value) : String(value);
  throw new KernletError("InvalidArgument", `${name} must be ${expected}, got ${got}`);
}
