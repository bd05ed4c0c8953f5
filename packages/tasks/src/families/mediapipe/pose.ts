import type { SoftMask } from "../../answers/answer.ts";
import { type Layers, layersOf } from "../../answers/grid.ts";
import type { ImageReading } from "../../answers/reading.ts";
import { recycled, sigmoid } from "../../values.ts";
import type { Family } from "../family.ts";
import { POSE_POINTS } from "../skeletons.ts";
import { landmarkFamily, pointsIn } from "./landmarks.ts";
import { bodyRegion } from "./regions.ts";

/** Each point is an x, a y, a z and the logits of being seen and of being in the picture. Six more place the body. */
const EACH = 5;
const POINTS = 39;
/** A point is moved to the mean of the heat within so many cells of it, if that is this hot anywhere. */
const REACH = 3;
const LEAST_HEAT = 0.5;

function gridWith(channels: number, { outputs, input }: ImageReading): [Float32Array, Layers] | [] {
  for (const { tensor, values } of outputs) {
    const layers = layersOf(tensor.shape, input);
    if (layers?.channels === channels) return [values(), layers];
  }
  return [];
}

/** A copy of the list, with each point where its heat map has it. */
function refined(list: Float32Array, reading: ImageReading): Float32Array {
  const [[heat, layers], result] = [gridWith(POINTS, reading), list.slice()];
  if (!heat || !layers) return result;
  const { width, height, cellStep, channelStep } = layers;
  const step = reading.input.width / width;
  for (let point = 0; point < POINTS; point++) {
    const [column, row] = [0, 1].map((axis) => Math.floor(list[EACH * point + axis] / step));
    if (column < 0 || row < 0 || column >= width || row >= height) continue;
    let [total, x, y, hottest] = [0, 0, 0, 0];
    for (let down = Math.max(row - REACH, 0); down < Math.min(row + REACH + 1, height); down++) {
      for (let across = Math.max(column - REACH, 0); across < Math.min(column + REACH + 1, width); across++) {
        const own = sigmoid(heat[(down * width + across) * cellStep + point * channelStep]);
        [total, x, y, hottest] = [total + own, x + own * across, y + own * down, Math.max(hottest, own)];
      }
    }
    if (hottest >= LEAST_HEAT) result.set([(step * x) / total, (step * y) / total], EACH * point);
  }
  return result;
}

function maskIn(reading: ImageReading): SoftMask | undefined {
  const [[logits, layers], { previous, preparation }] = [gridWith(1, reading), reading];
  if (!logits || !layers) return undefined;
  const alpha = recycled(
    Float32Array,
    logits.length,
    previous?.kind === "keypoints" && previous.subjects[0]?.mask?.alpha,
  );
  for (let cell = 0; cell < alpha.length; cell++) alpha[cell] = sigmoid(logits[cell]);
  return { width: layers.width, height: layers.height, alpha, region: preparation.region };
}

/** BlazePose: 33 points, and the person's mask. */
export const poseLandmarks: Family = /* @__PURE__ */ landmarkFamily({
  name: "pose-landmarks",
  subject: "person",
  lengths: [5 * 39],
  read(reading, [list], [score]) {
    const values = refined(list.values(), reading);
    const points = pointsIn(reading, values, EACH);
    const keypoints = POSE_POINTS.map((name, i) => ({ ...points[i], score: sigmoid(values[EACH * i + 3]), name }));
    const region = bodyRegion(points[POSE_POINTS.length], points[POSE_POINTS.length + 1]);
    return { score, label: "person", keypoints, mask: maskIn(reading), region };
  },
});
