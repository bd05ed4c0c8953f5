import { byteLength, KernletError, type Tensor } from "@kernlet/tensor-types";
import type { Value, Variable } from "./graph.ts";

/** The type of a random operator's state: its seed, its stream and its position. */
export const GENERATOR: Value = { name: "generator", dtype: "uint64", shape: [3] };

/** Where the samples of random operators start. Each seed is a safe integer. */
export interface Seeds {
  /** The seed of every operator, whatever the file says. */
  readonly seed?: number;
  /** Without `seed`, that of the operators for which the file has none. 0 by default. */
  readonly fallbackSeed?: number;
}

/**
 * Gives the seeds back.
 * @throws `InvalidArgument` unless each is a safe integer.
 */
export function checkSeeds(seeds: Seeds): Seeds {
  for (const [name, seed] of Object.entries(seeds)) {
    if (seed !== undefined && !Number.isSafeInteger(seed)) {
      throw new KernletError("InvalidArgument", `${name} must be a whole number of under 2^53, got ${String(seed)}`);
    }
  }
  return seeds;
}

/**
 * The variable that holds a random operator's state.
 * @param stream A number that no other operator of the model has.
 * @param own The seed and the stream that the file gives the operator, if any.
 */
export function generatorVariable(
  { seed, fallbackSeed = 0 }: Seeds,
  stream: number,
  own?: readonly [bigint, bigint],
): Variable {
  const start = seed === undefined && own ? own : [BigInt(seed ?? fallbackSeed), BigInt(stream)];
  const initial = (): Tensor => ({ dtype: "uint64", shape: GENERATOR.shape, data: BigUint64Array.of(...start, 0n) });
  return { name: `generator ${stream}`, kind: "tensor", initial, initialBytes: byteLength(GENERATOR) };
}
