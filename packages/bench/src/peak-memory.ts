import { readFileSync } from "node:fs";

/** The most bytes that this process has held. */
export function peakBytes(): number {
  if (process.platform !== "linux") return 1024 * process.resourceUsage().maxRSS;
  // Linux's maxRSS starts at the size of the parent process; VmHWM is this program's alone.
  return 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))?.[1]);
}
