import { type Tensor, zeros } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

type Item = string | number | bigint;

/** A model's table keeps its keys from run to run, so each list of keys is indexed once. */
const indexes = new WeakMap<object, ReadonlyMap<Item, number>>();

/** The position of each key. Of repeated keys the first counts. */
function indexOf({ data }: Tensor): ReadonlyMap<Item, number> {
  const known = indexes.get(data);
  if (known) return known;
  const index = new Map<Item, number>();
  for (let position = data.length - 1; position >= 0; position--) index.set(data[position], position);
  indexes.set(data, index);
  return index;
}

/** From a table's keys and values, some keys to find and a default, gives the value of each key. */
export const findInTable: HostFunction<null> = {
  name: "findInTable",
  run([keys, values, wanted, fallback]) {
    const index = indexOf(keys);
    const found = zeros(values.dtype, wanted.shape);
    for (let i = 0; i < wanted.data.length; i++) {
      const position = index.get(wanted.data[i]);
      (found.data as Item[])[i] = position === undefined ? fallback.data[0] : values.data[position];
    }
    return [found];
  },
};

/** Counts the distinct keys of a table. */
export const countKeys: HostFunction<null> = {
  name: "countKeys",
  run: ([keys]) => [{ dtype: "int64", shape: [1], data: BigInt64Array.of(BigInt(indexOf(keys).size)) }],
};
