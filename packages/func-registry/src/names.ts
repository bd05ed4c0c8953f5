import { KernletError, quote } from "@kernlet/tensor-types";

/** Refuses a name that could not be written as a C string in UTF-8. */
export function checkName(name: string): void {
  if (typeof name !== "string" || name === "" || name.includes("\0") || /\p{Surrogate}/u.test(name)) {
    throw new KernletError("InvalidName", `a name is non-empty Unicode text without NUL, got ${quote(String(name))}`);
  }
}
