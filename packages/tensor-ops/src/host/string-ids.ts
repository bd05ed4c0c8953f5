import { type Tensor, tensor, zeros } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

/** Gives a pool of the distinct strings, with "" first, and then each input as positions in the pool. */
export const stringsToIds: HostFunction<{ readonly poolSize: number }> = {
  name: "stringsToIds",
  run(inputs, { poolSize }) {
    const pool = zeros("string", [poolSize]);
    const ids = new Map([["", 0]]);
    const idOf = (text: string): number => {
      const id = ids.get(text) ?? ids.size;
      ids.set(text, id);
      pool.data[id] = text;
      return id;
    };
    return [pool, ...inputs.map(({ shape, data }) => tensor("int32", shape, Int32Array.from(data as string[], idOf)))];
  },
};

/** Turns positions in a pool back into strings. */
export const idsToStrings: HostFunction<null> = {
  name: "idsToStrings",
  run(inputs) {
    const [pool, ids] = inputs as [Tensor<"string">, Tensor<"int32">];
    const strings = zeros("string", ids.shape);
    for (const [at, id] of ids.data.entries()) strings.data[at] = pool.data[id];
    return [strings];
  },
};
