import type { Graph } from "@kernlet/graph";
import type { Target } from "@kernlet/kerngen";
import type { Circumstances, Storage } from "@kernlet/tensor-ops/steps";
import { byteLength, elementCount, KernletError, quote } from "@kernlet/tensor-types";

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

/**
 * Grants room for quicker forms of weights, while all weights together take no more than half of the limit. The rest
 * is for the tensors that runs compute.
 */
export function weightBudget({ subgraphs }: Graph, memoryLimit: number): Required<Circumstances>["affords"] {
  let spare = memoryLimit / 2;
  for (const { dtype, shape, read } of subgraphs.flatMap(({ values }) => values)) {
    if (read && dtype !== "string") spare -= byteLength({ dtype: dtype === "float16" ? "float32" : dtype, shape });
  }
  const granted = new WeakMap<Storage, number>();
  return ({ storage }, bytes) => {
    const more = bytes - (granted.get(storage) ?? 0);
    if (more <= 0 || more > spare) return more <= 0;
    spare -= more;
    granted.set(storage, bytes);
    return true;
  };
}

/** With this many other weights, a row takes about fifty times as long to multiply as to read from a file. */
const LEAST_OTHER_WEIGHTS = 2 ** 22;

/** Whether a model does so much with the rows that it picks from tables that those can stay in its file. */
export function canLeaveTables({ subgraphs: [main] }: Graph, { isNative }: Target): boolean {
  const picked = new Set(main.nodes.flatMap(({ operator, inputs }) => (operator.startsWith("gather") ? inputs : [])));
  const others = main.values.filter(({ read }, value) => read && !picked.has(value));
  // Native kernels are so much quicker that reading the rows shows in a model of that size.
  return others.reduce((sum, { shape }) => sum + elementCount(shape), 0) >= LEAST_OTHER_WEIGHTS * (isNative ? 8 : 1);
}
