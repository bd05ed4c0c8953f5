import type { Graph } from "@kernlet/graph";
import { byteLength, KernletError, quote } from "@kernlet/tensor-types";

/** Holds state and constants to the limit before they are made, since a small file can describe large ones. */
export function checkFootprint({ subgraphs, variables }: Graph, memoryLimit: number): void {
  const overLimit = (what: string, bytes: number): KernletError =>
    new KernletError("MemoryLimit", `${what} needs ${bytes} bytes of memory, and memoryLimit is ${memoryLimit}`);
  const stateBytes = variables.reduce((sum, { initialBytes = 0 }) => sum + initialBytes, 0);
  if (stateBytes > memoryLimit) throw overLimit("the model's state", stateBytes);
  for (const { name, dtype, shape, read } of subgraphs.flatMap(({ values }) => values)) {
    const bytes = read && dtype !== "string" ? byteLength({ dtype, shape }) : 0;
    if (bytes > memoryLimit) throw overLimit(`the constant ${quote(name)}`, bytes);
  }
}
