import { KernletError } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

/**
 * The boxes with a score above `least`, from the highest score down and the earlier of two equal ones first, at the
 * even places of a list. Each shares 64 bits with its score, since a typed array sorts those with no calls back.
 */
function ranked(scores: Float32Array, least: number | undefined, pairs: Int32Array): Int32Array {
  const bits = new Int32Array(scores.buffer, scores.byteOffset, scores.length);
  let count = 0;
  for (let box = 0; box < scores.length; box++) {
    if (least !== undefined && !(scores[box] > least)) continue;
    pairs[count++] = box;
    pairs[count++] = bits[box] < 0 ? bits[box] & 0x7fffffff : -bits[box];
  }
  new BigInt64Array(pairs.buffer, 0, count / 2).sort();
  return pairs.subarray(0, count);
}

/** A box has a top, a bottom, a left, a right and an area. */
const MEASURES = 5;

/** Writes the measures of a box that is given by two opposite corners, or by a centre and a size. */
function measure(boxes: Float32Array, at: number, centered: boolean, measures: number[], to: number): void {
  for (let axis = 0; axis < 2; axis++) {
    const first = boxes[at + axis];
    const second = boxes[at + axis + 2];
    const one = centered ? Math.fround(first - second / 2) : first;
    const other = centered ? Math.fround(first + second / 2) : second;
    measures[to + 2 * axis] = Math.min(one, other);
    measures[to + 2 * axis + 1] = Math.max(one, other);
  }
  measures[to + 4] = (measures[to + 1] - measures[to]) * (measures[to + 3] - measures[to + 2]);
}

/** Whether the box at `last` has an intersection over union above `most` with any before it. */
function overlapsEarlier(measures: readonly number[], last: number, most: number): boolean {
  const top = measures[last];
  const left = measures[last + 2];
  const bottom = measures[last + 1];
  const right = measures[last + 3];
  for (let at = 0; at < last; at += MEASURES) {
    if (top >= measures[at + 1] || measures[at] >= bottom || left >= measures[at + 3] || measures[at + 2] >= right)
      continue;
    const height = Math.min(bottom, measures[at + 1]) - Math.max(top, measures[at]);
    const width = Math.min(right, measures[at + 3]) - Math.max(left, measures[at + 2]);
    if (Math.fround((height * width) / (measures[last + 4] + measures[at + 4] - height * width)) > most) return true;
  }
  return false;
}

/** From boxes, scores, a limit, an overlap and perhaps a least score, gives the batch, class and index of each chosen box. */
export const selectBoxesByClass: HostFunction<{ readonly centered: boolean }> = {
  name: "selectBoxesByClass",
  run([boxes, scores, ...settings], { centered }) {
    const [limit, mostOverlap, leastScore] = settings.map(({ data }) => Number(data[0]));
    if (!(mostOverlap >= 0 && mostOverlap <= 1)) {
      throw new KernletError("InvalidArgument", `expected an overlap threshold from 0 to 1, got ${mostOverlap}`);
    }
    const [batches, classes, count] = scores.shape;
    const [allBoxes, allScores] = [boxes.data, scores.data] as Float32Array[];
    const chosen: number[] = [];
    const measures: number[] = [];
    const room = new Int32Array(2 * count);
    for (let list = 0; list < batches * classes && count > 0; list++) {
      const batch = Math.floor(list / classes);
      const pairs = ranked(allScores.subarray(list * count, (list + 1) * count), leastScore, room);
      for (let at = 0, kept = 0; at < pairs.length && kept < limit; at += 2) {
        measure(allBoxes, 4 * (batch * count + pairs[at]), centered, measures, MEASURES * kept);
        if (overlapsEarlier(measures, MEASURES * kept, mostOverlap)) continue;
        chosen.push(batch, list % classes, pairs[at]);
        kept++;
      }
    }
    const data = new BigInt64Array(chosen.length);
    for (let i = 0; i < chosen.length; i++) data[i] = BigInt(chosen[i]);
    return [{ dtype: "int64", shape: [chosen.length / 3, 3], data }];
  },
};
