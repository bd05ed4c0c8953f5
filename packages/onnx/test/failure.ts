import { KernletError } from "@kernlet/tensor-types";

/** The code and message of the `KernletError` that an action throws. */
export function failure(action: () => unknown): string {
  try {
    action();
  } catch (error) {
    if (error instanceof KernletError) return `${error.code}: ${error.message}`;
    throw error;
  }
  return "no error";
}
