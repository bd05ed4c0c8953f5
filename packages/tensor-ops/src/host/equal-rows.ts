import { type Tensor, tensor } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

/** A total order, in which NaN comes last. */
export function compare(a: unknown, b: unknown): number {
  if (a === b) return 0;
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return (a as number) < (b as number) ? -1 : 1;
}

/** Gives the first row of each group of equal rows, each row's group, and the groups' sizes. */
export const groupRows: HostFunction<{ readonly sorted: boolean }> = {
  name: "groupRows",
  run([{ shape, data }], { sorted }) {
    const [count, width] = shape;
    const compareRows = (a: number, b: number): number => {
      let order = 0;
      for (let at = 0; at < width && !order; at++) order = compare(data[a * width + at], data[b * width + at]);
      return order;
    };
    const groups: number[][] = [];
    for (const row of [...Array(count).keys()].sort(compareRows)) {
      const last = groups.at(-1);
      if (last && compareRows(last[0], row) === 0) last.push(row);
      else groups.push([row]);
    }
    if (!sorted) groups.sort((a, b) => a[0] - b[0]);
    const places = Array<number>(count).fill(0);
    for (const [place, rows] of groups.entries()) for (const row of rows) places[row] = place;
    const lists = [groups.map(([first]) => first), places, groups.map(({ length }) => length)];
    return lists.map((list): Tensor => tensor("int64", [list.length], list));
  },
};
