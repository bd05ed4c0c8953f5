import { KernletError } from "@kernlet/tensor-types";

export function unavailable(why: string, cause?: unknown): KernletError {
  return new KernletError("DeviceUnavailable", `native code is not available: ${why}`, { cause });
}
