import type { Shape } from "@kernlet/tensor-types";
import type { Keypoints, Subject } from "../answers/answer.ts";
import { type ImageReading, thresholdOf } from "../answers/reading.ts";
import { boxAround, pointIn } from "../image/region.ts";
import { type Family, inImage, PLAIN_BYTES } from "./family.ts";
import { COCO_POINTS, SKELETONS } from "./skeletons.ts";

/** Each keypoint is a y, an x and a score. The model for several people adds a box and a score to each. */
const NUMBERS = 3 * 17;

function fits(shapes: readonly Shape[]): boolean {
  return shapes.length === 1 && ["1,1,17,3", "1,6,56"].includes(`${shapes[0]}`);
}

function read(reading: ImageReading): Keypoints | undefined {
  const { shapes, outputs, preparation, top } = reading;
  if (!fits(shapes)) return undefined;
  const [values, people, least] = [outputs[0].values(), shapes[0][1], thresholdOf(reading, 0.2)];
  const subjects = Array.from({ length: people }, (_, person): Subject => {
    const own = values.subarray((person * values.length) / people);
    const keypoints = COCO_POINTS.map((name, i) => ({
      ...pointIn(preparation.region, own[3 * i + 1], own[3 * i]),
      score: own[3 * i + 2],
      name,
    }));
    const score =
      people > 1 ? own[NUMBERS + 4] : keypoints.reduce((sum, point) => sum + point.score, 0) / keypoints.length;
    const seen = keypoints.filter((point) => point.score >= least);
    return { score, label: "person", keypoints, box: boxAround(seen.length > 0 ? seen : keypoints, preparation.image) };
  });
  const found = subjects.filter(({ score }) => score >= least).sort((a, b) => b.score - a.score);
  return { kind: "keypoints", subjects: found.slice(0, top), skeleton: SKELETONS.coco };
}

export const movenet: Family = {
  name: "movenet",
  wants: "[1, 1, 17, 3] or [1, 6, 56]",
  includes: ({ shapes }) => fits(shapes),
  usual: () => ({ fit: "letterbox", assumed: PLAIN_BYTES, size: { width: 256, height: 256 } }),
  read: /* @__PURE__ */ inImage(read),
};
