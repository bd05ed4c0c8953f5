import { KernletError, type Tensor, tensor, zeros } from "@kernlet/tensor-types";
import type { HostFunction } from "../trace/steps.ts";

interface Candidate {
  readonly box: number;
  score: number;
  /** How many of the chosen boxes it has been compared with. */
  compared: number;
}

interface Suppression {
  readonly limit: number;
  isEligible(score: number): boolean;
  /** The factor on a score for an overlap with a chosen box. 0 rules the box out. */
  decay(overlap: number): number;
}

/** How far two boxes overlap along one axis, whose ends lie at `a` and `a + 2`, and at `b` and `b + 2`. */
function sharedLength(corners: Float32Array, a: number, b: number): number {
  const end = Math.min(Math.max(corners[a], corners[a + 2]), Math.max(corners[b], corners[b + 2]));
  return end - Math.max(Math.min(corners[a], corners[a + 2]), Math.min(corners[b], corners[b + 2]));
}

function areaOf(corners: Float32Array, at: number): number {
  return Math.abs((corners[at + 2] - corners[at]) * (corners[at + 3] - corners[at + 1]));
}

/** The intersection over union of two boxes, each given by any two opposite corners. */
function overlapOf(corners: Float32Array, first: number, second: number): number {
  const height = sharedLength(corners, 4 * first, 4 * second);
  const shared = height > 0 ? height * sharedLength(corners, 4 * first + 1, 4 * second + 1) : 0;
  return shared > 0 ? Math.fround(shared / (areaOf(corners, 4 * first) + areaOf(corners, 4 * second) - shared)) : 0;
}

/** Chooses boxes greedily, the highest score first and the earlier of two equal ones. */
function suppress(corners: Float32Array, scoreOf: (box: number) => number, rule: Suppression): Candidate[] {
  const rank = (a: Candidate, b: Candidate): number => a.score - b.score || b.box - a.box;
  const queue: Candidate[] = [];
  for (let box = 0; 4 * box < corners.length; box++) {
    const score = scoreOf(box);
    if (rule.isEligible(score)) queue.push({ box, score, compared: 0 });
  }
  queue.sort(rank);
  const chosen: Candidate[] = [];
  for (let next = queue.pop(); next && chosen.length < rule.limit; next = queue.pop()) {
    const candidate = next;
    let factor = 1;
    while (factor > 0 && next.compared < chosen.length) {
      factor *= rule.decay(overlapOf(corners, next.box, chosen[next.compared++].box));
    }
    if (factor === 1) chosen.push(next);
    else if (factor > 0) {
      next.score = Math.fround(next.score * factor);
      const place = queue.findLastIndex((other) => rank(other, candidate) < 0) + 1;
      if (rule.isEligible(next.score)) queue.splice(place, 0, next);
    }
  }
  return chosen;
}

/** From boxes, scores, two thresholds and perhaps a sigma, gives the chosen indices, their scores and their number. */
export const selectBoxes: HostFunction<{ readonly limit: number }> = {
  name: "selectBoxes",
  run(inputs, { limit }) {
    const [corners, scores, [mostOverlap], [leastScore], [sigma] = [0]] = inputs.map(
      ({ data }) => data as Float32Array,
    );
    if (!(mostOverlap >= 0 && mostOverlap <= 1 && sigma >= 0)) {
      const problem = `expected an overlap threshold from 0 to 1 and a sigma of 0 or more, got ${mostOverlap} and ${sigma}`;
      throw new KernletError("InvalidArgument", problem);
    }
    const chosen = suppress(corners, (box) => scores[box], {
      limit,
      isEligible: (score) => score > leastScore,
      decay: (overlap) => (overlap >= mostOverlap ? 0 : sigma ? Math.exp((-0.5 * overlap ** 2) / sigma) : 1),
    });
    const [indices, kept] = [zeros("int32", [limit]), zeros("float32", [limit])];
    indices.data.set(chosen.map(({ box }) => box));
    kept.data.set(chosen.map(({ score }) => score));
    return [indices, kept, tensor("int32", [], [chosen.length])];
  },
};

/** The settings of a single-shot detector's last stage. */
export interface DetectionOptions {
  /** The classes to report. The scores may have one more before them, for the background. */
  readonly classes: number;
  readonly maxDetections: number;
  /** A lower score is dropped. */
  readonly scoreThreshold: number;
  /** A box is dropped if its intersection over union with a better one is higher. */
  readonly overlapThreshold: number;
  /** What the encoded y, x, height and width have been multiplied by. */
  readonly scales: readonly number[];
  /** How many classes each box reports, in neighbouring results. 1 by default. */
  readonly classesPerBox?: number;
  /** Suppresses within each class and keeps at most this many of it, instead of once by each box's best score. */
  readonly maxPerClass?: number;
}

function decodeBoxes(
  { shape, data }: Tensor<"float32">,
  anchors: Float32Array,
  scales: readonly number[],
): Float32Array {
  const corners = new Float32Array(anchors.length);
  for (let box = 0; box < shape[1]; box++) {
    for (let axis = 0; axis < 2; axis++) {
      const [from, to] = [box * shape[2] + axis, 4 * box + axis];
      const centre = (data[from] / scales[axis]) * anchors[to + 2] + anchors[to];
      const half = (Math.exp(data[from + 2] / scales[axis + 2]) * anchors[to + 2]) / 2;
      corners[to] = centre - half;
      corners[to + 2] = centre + half;
    }
  }
  return corners;
}

/** From encoded boxes, class scores and anchors, gives the detections' corners, classes, scores and number. */
export const findDetections: HostFunction<DetectionOptions> = {
  name: "findDetections",
  run(inputs, { classes, maxDetections, scoreThreshold, overlapThreshold, scales, classesPerBox = 1, maxPerClass }) {
    const [encodings, { shape, data }, anchors] = inputs as Tensor<"float32">[];
    const corners = decodeBoxes(encodings, anchors.data, scales);
    const scoreOf = (box: number, label: number): number => data[(box + 1) * shape[2] - classes + label];
    const rule: Suppression = {
      limit: Math.min(maxDetections, maxPerClass ?? Infinity),
      isEligible: (score) => score >= scoreThreshold,
      decay: (overlap) => Number(overlap <= overlapThreshold),
    };
    const slots = maxDetections * classesPerBox;
    const outputs = [[1, slots, 4], [1, slots], [1, slots], [1]].map((sizes) => zeros("float32", sizes));
    const [boxes, labels, scores, count] = outputs.map((output) => output.data);
    const report = (slot: number, box: number, label: number): void => {
      boxes.set(corners.subarray(4 * box, 4 * box + 4), 4 * slot);
      labels[slot] = label;
      scores[slot] = scoreOf(box, label);
    };
    const all = corners.length > 0 ? [...Array(classes).keys()] : [];
    if (maxPerClass) {
      const found = all.flatMap((label) =>
        suppress(corners, (box) => scoreOf(box, label), rule).map((chosen) => ({ ...chosen, label })),
      );
      found.sort((a, b) => b.score - a.score);
      for (const { box, label } of found.slice(0, maxDetections)) report(count[0]++, box, label);
      return outputs;
    }
    const bestOf = (box: number): number => {
      let best = -Infinity;
      for (let label = 0; label < classes; label++) if (scoreOf(box, label) > best) best = scoreOf(box, label);
      return best;
    };
    for (const { box } of suppress(corners, bestOf, rule)) {
      const ranked = all.toSorted((a, b) => scoreOf(box, b) - scoreOf(box, a)).slice(0, classesPerBox);
      for (const [place, label] of ranked.entries()) report(count[0] * classesPerBox + place, box, label);
      count[0]++;
    }
    return outputs;
  },
};
