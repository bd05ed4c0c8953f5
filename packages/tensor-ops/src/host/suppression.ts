import { KernletError, tensor } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

/** Boxes of two opposite corners, or of a centre and a size, as their least and their greatest corner. */
function cornersOf(boxes: Float32Array, centered: boolean): Float32Array {
  const corners = new Float32Array(boxes.length);
  for (let at = 0; at < boxes.length; at += at % 2 ? 3 : 1) {
    const one = centered ? boxes[at] - boxes[at + 2] / 2 : boxes[at];
    const other = centered ? boxes[at] + boxes[at + 2] / 2 : boxes[at + 2];
    corners[at] = Math.min(one, other);
    corners[at + 2] = Math.max(one, other);
  }
  return corners;
}

/**
 * The boxes with a score above `least`, from the highest score down and the earlier of two equal ones first, at the
 * even places of a list. Each shares 64 bits with its score, since a typed array sorts those with no calls back.
 */
function ranked(scores: Float32Array, least: number | undefined): Int32Array {
  const bits = new Int32Array(scores.buffer, scores.byteOffset, scores.length);
  const pairs = new Int32Array(2 * scores.length);
  let count = 0;
  for (let box = 0; box < scores.length; box++) {
    if (least !== undefined && !(scores[box] > least)) continue;
    pairs[count++] = box;
    pairs[count++] = bits[box] < 0 ? bits[box] & 0x7fffffff : -bits[box];
  }
  new BigInt64Array(pairs.buffer, 0, count / 2).sort();
  return pairs.subarray(0, count);
}

/** Whether the intersection over union of the boxes at `a` and `b` is above `most`. */
function overlaps(corners: Float32Array, a: number, b: number, most: number): boolean {
  if (corners[a] >= corners[b + 2] || corners[b] >= corners[a + 2]) return false;
  if (corners[a + 1] >= corners[b + 3] || corners[b + 1] >= corners[a + 3]) return false;
  const height = Math.min(corners[a + 2], corners[b + 2]) - Math.max(corners[a], corners[b]);
  const width = Math.min(corners[a + 3], corners[b + 3]) - Math.max(corners[a + 1], corners[b + 1]);
  const areaA = (corners[a + 2] - corners[a]) * (corners[a + 3] - corners[a + 1]);
  const areaB = (corners[b + 2] - corners[b]) * (corners[b + 3] - corners[b + 1]);
  return Math.fround((height * width) / (areaA + areaB - height * width)) > most;
}

/** Goes through ranked boxes, and keeps each that overlaps none of those kept before it. */
function keepApart(corners: Float32Array, pairs: Int32Array, limit: number, mostOverlap: number): number[] {
  const kept: number[] = [];
  for (let at = 0; at < pairs.length && kept.length < limit; at += 2) {
    let other = 0;
    while (other < kept.length && !overlaps(corners, 4 * pairs[at], 4 * kept[other], mostOverlap)) other++;
    if (other === kept.length) kept.push(pairs[at]);
  }
  return kept;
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
    for (let batch = 0; batch < batches && count > 0; batch++) {
      const corners = cornersOf(allBoxes.subarray(4 * batch * count, 4 * (batch + 1) * count), centered);
      for (let label = 0; label < classes; label++) {
        const first = (batch * classes + label) * count;
        const pairs = ranked(allScores.subarray(first, first + count), leastScore);
        for (const box of keepApart(corners, pairs, limit, mostOverlap)) chosen.push(batch, label, box);
      }
    }
    return [tensor("int64", [chosen.length / 3, 3], chosen)];
  },
};
