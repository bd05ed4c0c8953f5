import { KernletError } from "@kernlet/tensor-types";
import type { KernelCall } from "./program.ts";

/** The error that a call reports in the status words from `at` on, if it does. */
export function failureOf({ failure, label }: KernelCall, words: Int32Array, at: number): KernletError | undefined {
  if (!failure || words[at] === 0) return undefined;
  return new KernletError(failure.code, `${label}: ${failure.message.replaceAll("{}", () => `${words[++at]}`)}`);
}
