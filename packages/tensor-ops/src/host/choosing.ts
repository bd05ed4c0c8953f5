import { KernletError, type Tensor, tensor } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";
import { suppress } from "./boxes.ts";

/** Boxes of a centre and a size, as two corners. */
function cornersOf(boxes: Float32Array): Float32Array {
  return boxes.map((number, at) => (at & 2 ? boxes[at - 2] + number / 2 : number - boxes[at + 2] / 2));
}

/** From boxes, scores, a limit, an overlap and perhaps a least score, gives the batch, class and index of each chosen box. */
export const selectBoxesByClass: HostFunction<{ readonly centered: boolean }> = {
  name: "selectBoxesByClass",
  run([boxes, scores, ...settings], { centered }) {
    const [limit, mostOverlap, leastScore = Number.NaN] = settings.map(({ data }) => Number(data[0]));
    if (!(mostOverlap >= 0 && mostOverlap <= 1)) {
      throw new KernletError("InvalidArgument", `expected an overlap threshold from 0 to 1, got ${mostOverlap}`);
    }
    const [batches, classes, count] = scores.shape;
    const [allBoxes, allScores] = [boxes.data, scores.data] as Float32Array[];
    const rule = {
      limit,
      isEligible: (score: number) => score > leastScore || settings.length < 3,
      decay: (overlap: number) => Number(overlap <= mostOverlap),
    };
    const chosen: number[] = [];
    for (let batch = 0; batch < batches && count > 0; batch++) {
      const own = allBoxes.subarray(4 * batch * count, 4 * (batch + 1) * count);
      const corners = centered ? cornersOf(own) : own;
      for (let label = 0; label < classes; label++) {
        const first = (batch * classes + label) * count;
        for (const { box } of suppress(corners, (box) => allScores[first + box], rule)) chosen.push(batch, label, box);
      }
    }
    return [tensor("int64", [chosen.length / 3, 3], chosen)];
  },
};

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
