import { cpus } from "node:os";

/** This Node, as reports name it. */
export const NODE: string = `Node ${process.versions.node}`;

/** This machine's CPU, as reports name it. */
export function cpuName(): string | undefined {
  return cpus()[0]?.model;
}
